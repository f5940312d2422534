"""Parses columns of dates, however they are spelled, and turns them into features.

A few cells show how the column is spelled, and Polars then parses all cells in those formats.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from evalkit.core.errors import InputError

_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_SAMPLE = 200
_MISSING = ["NaT", "None", "none", "-", "–", "—", ".", "0000-00-00", "0000-00-00 00:00:00"]
_MISSING += ["0001-01-01", "0001-01-01 00:00:00", "0001-01-01T00:00:00", "0001-01-01T00:00:00Z"]
_MONTHS = "january february march april may june july august september october november december"
_MONTH = "|".join([*_MONTHS.split(), "sept", *(name[:3] for name in _MONTHS.split())])
_WEEKDAY = re.compile(
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tue|wed|thu|fri|sat|sun)\b", re.I
)
_TIME = re.compile(
    r"(?<!\d)\d\d?:\d\d(?P<seconds>:\d\d(?P<fraction>[.,]\d+)?)?(?P<half>\s?[ap]m)?"
    r"(?P<zone>\s?(?-i:[A-Z]{1,5}\b)?\s?(?:(?P<hours>[-+]\d\d):?(?P<minutes>\d\d)?)?)",
    re.I,
)
_FIELD = re.compile(rf"(?<!\d)\d+|(?<![a-z])(?:{_MONTH})(?![a-z])", re.I)
_FILLER = re.compile(r"(?:[-\s,./:年月日T@]|st|nd|rd|th|of|at|%A|%T|[(\[][A-Za-z /_]+[)\]])*")
_COMPACT = re.compile(r"(?:19|20)\d{6}(T\d{6}Z?| \d\d:\d\d(?::\d\d)?)?")

_LAYOUTS = {"Ynn": "Ymd", "Ybn": "Ybd", "bnY": "bdY", "nbY": "dbY", "bnn": "bdy", "nbn": "dby"}
_LAYOUTS |= {"Yn": "Ym", "nY": "mY", "bY": "bY", "Yb": "Yb"}
"""The strptime code of each field, by what the fields look like: a year `Y`, a month's name `b`,
or a number `n` of one or two digits."""

_ORDERED_LAYOUTS = {"nnY": {"dmy": "dmY", "mdy": "mdY"}, "nnn": {each: each for each in _ORDERS}}


@dataclass(frozen=True)
class _Format:
    pattern: str
    offset: int = 0
    """Minutes ahead of UTC. The zone is part of the pattern, so the local time is what is read."""

    def parse(self, cells: pl.Series) -> pl.DataFrame:
        repeats = "%M" not in self.pattern  # Caching pays for dates, but seldom for times.
        local = pl.first().str.to_datetime(
            self.pattern, time_unit="ms", strict=False, cache=repeats
        )
        # `%Y` accepts the 24 of 1/2/24 as well.
        frame = (
            cells.to_frame()
            .select(local=local)
            .select(pl.when(pl.first() >= pl.datetime(1000, 1, 1)).then(pl.first()))
        )
        return frame.with_columns(
            utc=pl.col("local") - pl.duration(minutes=self.offset, time_unit="ms")
        )


def _find_format(cell: str, order: str) -> _Format | None:
    """Return the format of a cell that looks like a date, with `order` for one like 01/02/2024."""
    if compact := _COMPACT.fullmatch(cell):
        units = iter(["%H", "%M", "%S"])
        return _Format("%Y%m%d" + re.sub(r"\d\d", lambda _: next(units), compact[1] or ""))
    if len(cell) > 80 or "%" in cell or not re.search(r"\d\d", cell):
        return None
    time = _TIME.search(cell)
    date = _WEEKDAY.sub("%A", _TIME.sub("%T", cell, count=1))
    fields, gaps = _FIELD.findall(date), _FIELD.split(date)
    looks = "".join(
        {1: "n", 2: "n", 4: "Y"}.get(len(f), "?") if f.isdigit() else "b" for f in fields
    )
    codes = _LAYOUTS.get(looks) or _ORDERED_LAYOUTS.get(looks, {}).get(order)
    if not codes or not all(map(_FILLER.fullmatch, gaps)) or _is_number_or_code(date, looks):
        return None
    pattern = gaps[0]
    for code, field, gap in zip(codes, fields, gaps[1:], strict=True):
        pattern += (
            "%b" + field[3:] if field.lower() == "sept" else "%B" if code == "b" else f"%{code}"
        ) + gap
    if not time:
        return _Format(pattern)
    clock = "%I:%M" if time["half"] else "%H:%M"
    clock += ":%S" if time["seconds"] else ""
    if fraction := time["fraction"]:
        clock += "%.f" if fraction[0] == "." else ",%3f"
    clock += time["half"][:-2] + "%p" if time["half"] else ""
    hours = time["hours"] or "+0"
    offset = 60 * int(hours) + int(hours[0] + (time["minutes"] or "0"))
    return _Format(pattern.replace("%T", clock + time["zone"]), offset)


def _is_number_or_code(date: str, looks: str) -> bool:
    """Whether fields that could be a date are rather like 2019.5, 1.2.10 or 10:20:30."""
    if "b" in looks or "月" in date:
        return False
    if len(looks) == 2:
        return not re.fullmatch(r"(19|20)\d\d[-/]\d\d|\d\d[-/](19|20)\d\d", date)
    if looks == "nnn":
        return not re.search(r"\d/\d\d?/\d\d|\d\d([-.])\d\d\1\d\d", date)
    return not re.search(r"\d([-/. ]) ?\d\d?\1 ?\d", date)


def _sample(cells: pl.Series) -> list[str]:
    present = cells.drop_nulls()
    return present.gather_every(max(1, len(present) // _SAMPLE)).to_list()


def look_like_dates(cells: Sequence[str]) -> bool:
    """Whether most of these sample values have the shape of a date."""
    some = cells[:: max(1, len(cells) // 20)]
    return sum(_find_format(cell, "dmy") is not None for cell in some) > len(some) / 2


def _parse(cells: pl.Series, order: str) -> pl.DataFrame:
    """Parse cells to `local` and `utc` times, in as many formats as they need."""
    empty = pl.repeat(None, len(cells), dtype=pl.Datetime("ms"), eager=True)
    times, rows = {"local": empty, "utc": empty.clone()}, cells.is_not_null().arg_true()
    tried: set[_Format | None] = {None}
    while formats := [
        each
        for each in dict.fromkeys(_find_format(cell, order) for cell in _sample(cells.gather(rows)))
        if each and each not in tried
    ]:
        tried.update(formats)
        for each in formats:
            parsed = each.parse(cells.gather(rows))
            for name, column in times.items():
                column.scatter(rows, parsed[name])
            rows = rows.filter(parsed["local"].is_null())
    return pl.DataFrame(times)


def _possible_orders(cells: pl.Series) -> list[str]:
    """Return the orders of day, month and year to try. One will do if no cell leaves it open."""
    open_cells = cells.filter(cells.str.contains(r"(^|[^-/.\d])\d\d?[-/. ] ?\d\d?[-/. ] ?\d\d"))
    if open_cells.is_empty():
        return ["dmy"]
    fields = [re.findall(r"\d+", cell) for cell in _sample(open_cells)]
    first, third = ({each[at] for each in fields} for at in (0, 2))
    # Most dates like 24/12/05 can be read year first too, but years vary less than days.
    return list(_ORDERS) if len(first) < len(third) else ["dmy", "mdy"]


def parse_dates(
    cells: pl.Series, training: int, order: str | None, place: Callable[[int], str]
) -> pl.DataFrame | None:
    """Parse a column to `local` and `utc` times, or return None if it does not hold dates.

    The first `training` rows decide whether they are dates, and whether day or month is first.
    """
    sample = [cell for cell in _sample(cells[:training]) if cell not in _MISSING]
    if not look_like_dates(sample):
        return None
    cells = cells.set(cells.is_in(_MISSING), None)
    train = cells[:training]
    readings = {
        each: _parse(cells, each) for each in ([order] if order else _possible_orders(cells))
    }
    for rows in (training, len(cells)):
        counts = {each: times["local"][:rows].count() for each, times in readings.items()}
        readings = {each: readings[each] for each in counts if counts[each] == max(counts.values())}
        best, *others = readings.values()
        # Seasons like 2011-12, and numbers of eight digits, are dates only if all can be.
        doubtful = all(re.fullmatch(r"\d+([-/]\d+)?", cell) for cell in sample)
        needed = train.count() if doubtful else 1 if order else train.count() / 2
        if best["local"][:training].count() < needed:
            return None
        for other in others:
            if (row := (other["local"] != best["local"])[:rows].index_of(True)) is not None:
                raise _ambiguity_error(cells, row, readings, place)
    if (row := (best["local"].is_null() & cells.is_not_null()).index_of(True)) is not None:
        raise InputError(
            f"{place(row)}: {cells.name!r} holds dates such as"
            f" {cells[best['local'].is_not_null().arg_max() or 0]!r}, but here {cells[row]!r}. Fix"
            " it, add it to --missing, or leave the column out with --ignore."
        )
    return best


def _ambiguity_error(
    cells: pl.Series, row: int, readings: dict[str, pl.DataFrame], place: Callable[[int], str]
) -> InputError:
    choices = [
        f"\n  --date-order {order} ({_ORDERS[order]}) reads it as {date:%d %B %Y}"
        for order, times in readings.items()
        if (date := times["local"][row])
    ]
    return InputError(
        f"{place(row)}: which date is {cells[row]!r}? No value of {cells.name!r} shows whether the"
        f" day or the month comes first. Add one of these:{''.join(choices)}"
    )


def date_features(name: str, times: pl.DataFrame, training: int) -> pl.DataFrame:
    """Return the days since 1970, and as categories the local month, weekday and any hour."""
    local = pl.col("local").dt
    parts = {"month": (local.month(), 12), "weekday": (local.weekday(), 7)}
    if times["local"][:training].dt.hour().drop_nulls().n_unique() > 1:
        parts["hour"] = (local.hour(), 23)
    features = {name: pl.col("utc").dt.epoch("ms") / 86_400_000}
    for part, (value, most) in parts.items():
        names = [f"{each:02}" for each in range(most + 1)]
        features[f"{name} ({part})"] = pl.lit(pl.Series(names, dtype=pl.Enum(names))).gather(value)
    return times.select(**features)
