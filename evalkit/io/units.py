"""Finds the one unit or currency in which a column writes its numbers."""

import re
from collections.abc import Collection

import polars as pl

from evalkit.core.errors import InputError

_CURRENCY = (
    r"[A-Z]{0,2}[$¢-¥฿\u20a0-\u20c0]|Rs\.?|Rp\.?|RM|kr\.?|USD|EUR|GBP|JPY|CNY|RMB|INR|CHF|CAD|AUD"
    r"|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RUB|TRY|BRL|MXN|ZAR|KRW|SGD|HKD|AED|SAR|IDR|NGN|PKR|THB"
)
"""Any other word before a number, as in `Room 12`, makes it a code."""
_UNIT = r"[$¢-¥฿\u20a0-\u20c0°]\w?|[^\W\d_]{1,12}(?:/[^\W_]{1,5}|[23.])?"
_MULTIPLIERS = {"k", "m", "b", "mn", "bn", "mio", "thousand", "million", "billion", "lakh", "cr"}
_AMOUNT = re.compile(rf"[-+−]?({_CURRENCY})?\s?[-+−]?\d(?:[\d.,'’\s]*\d)?\s?({_UNIT})?")


def find_unit(cells: Collection[str]) -> str | None:
    """Return the unit, in the singular, if most cells are amounts in it and none is in another."""
    amounts = filter(None, map(_AMOUNT.fullmatch, cells))
    found = [unit for amount in amounts for unit in amount.groups() if unit]
    units = {unit.removesuffix("s") or unit for unit in found}
    return units.pop() if len(units) == 1 and len(found) > len(cells) / 2 else None


def strip_unit(cells: pl.Series, unit: str) -> pl.Series:
    """Remove a unit from the cells that hold one number with it."""
    if unit.casefold() in _MULTIPLIERS:
        plain = cells.filter(cells.str.contains(r"^[-+−]?[\d.,]*[1-9][\d.,]*$"))
        if len(plain):
            raise InputError(
                f"The column {cells.name!r} has amounts with {unit!r} and others without, such as "
                f"{plain[0]!r}, so {unit!r} may be a unit or a multiplier. Write the numbers in "
                "full, or leave the column out with --ignore."
            )
    written, number = rf"\s*{pl.escape_regex(unit)}s?\s*", r"[-+−]?\d(?:[\d.,'’\s]*\d)?"
    pattern = rf"^\s*(?:([-+−]?){written}({number})|({number}){written})\s*$"
    return cells.str.replace(pattern, "${1}${2}${3}")
