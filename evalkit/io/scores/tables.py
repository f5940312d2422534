"""Reads tables of systems' scores on several data sets, in wide or long format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from evalkit.core.arrays import Floats
from evalkit.core.dataset import Finding
from evalkit.core.errors import InputError, UsageError, listing, suggestion
from evalkit.core.options import ReadOptions
from evalkit.io import column_names
from evalkit.io.column_names import normalize_name
from evalkit.io.column_types import COMMA, MISSING_NUMBER, POINT
from evalkit.io.datasets import read_table
from evalkit.io.predictions.read_file import is_path
from evalkit.io.python_objects import is_frame, strip_text
from evalkit.io.scores.direction import direction_of, is_generic
from evalkit.io.scores.selection import filter_lines, select_systems, select_test_lines
from evalkit.pipeline.registry import Registry
from evalkit.plugin.readers import Table

_DATA_SETS = (
    {"dataset", "data_set", "datasets", "data_sets", "dataset_name"},
    {"data", "task", "benchmark", "corpus", "problem"},
)
_SYSTEMS = (
    {"system", "model", "classifier", "method", "algorithm", "learner", "pipeline", "estimator"}
    | {"system_name", "model_name", "classifier_name"},
)
_SCORES = ({"score", "value", "result"}, {".estimate"})
_METRICS = ({"metric"}, {"measure", "metric_name", "eval_metric", "scoring", "scorer", ".metric"})
_TRIAL = re.compile(
    r"((cv|k|outer|inner|random)_?)?((fold|repeat|seed|run|trial|split|resample)s?|iteration)"
    r"(_?(id|idx|index|no|num|number))?|random_state"
)
_FOLD_NAME = r"(?i)^(fold|resample|bootstrap)[ _-]?\d+(\.rep\d+)?$"
_AVERAGES = {"mean", "average", "avg", "median", "total", "overall"}
_SUMMARIES = {"all", "macro_avg", "weighted_avg", "grand_total", "std", "sd"}
_SCHEMA = pl.Schema({"data_set": pl.String(), "system": pl.String(), "score": pl.Float64()})


@dataclass(frozen=True)
class ScoreTable:
    cells: pl.DataFrame
    """One row for each `data_set` and `system`, with its `score`: null where there is none."""
    measure: str | None = None
    """The name of the metric, if the table gives it."""
    findings: tuple[Finding, ...] = ()

    @classmethod
    def from_scores(cls, data_set: str, scores: dict[str, float | None], measure: str) -> Self:
        lines = [(data_set, *each) for each in scores.items()]
        return cls(pl.DataFrame(lines, _SCHEMA, orient="row"), measure)

    @classmethod
    def from_table(cls, table: Table, name: str, metric: str | None) -> Self:
        """Read a table of scores. If it covers a single data set, that is called `name`."""
        if not table.named:
            raise InputError(f"{table.name} has no header. Add a line that names the systems.")
        table, named = _select_metric(select_test_lines(table), metric)
        columns = table.frame.columns
        data_set = next(iter(column_names.find_conventional(_DATA_SETS, columns)), None)
        system = next(iter(column_names.find_conventional(_SYSTEMS, columns)), None)
        trials = [c.name for c in table.frame if c.name not in (data_set, system) and _is_trial(c)]
        rest = [each for each in columns if each not in (data_set, system, *trials)]
        numbers = _parse_scores(table, rest)
        index = [each for each in rest[:1] if _is_index(each) and len(numbers) > 1]
        text_columns = [each for each in rest if each not in numbers]
        if index and (data_set or system or text_columns) and index[0] in numbers:
            del numbers[index.pop()]
        if not numbers:
            raise InputError(f"{table.name} has no column of scores: it has {listing(columns)}.")

        measure = _find_score_column(list(numbers), metric)
        # Columns such as `accuracy` and `rmse` are measures, not data sets.
        measures = sum(direction_of(each) is not None for each in numbers)
        if system and (data_set or measure or measures > len(numbers) / 2):
            if measure is None:
                raise UsageError(
                    f"{table.name}: which of {listing(numbers)} is the score? Add --metric NAME."
                )
            data_set = data_set or next(iter(text_columns), None)
        elif data_set and text_columns and measure:
            system = text_columns[0]
        else:
            measure = None
        if system and measure:
            data_sets = _read_names(table, data_set) if data_set else pl.Series([name] * len(table))
            parts = [(data_sets, _read_names(table, system), numbers[measure])]
            # `--metric log_loss` names a column of scores, or one called `logloss`.
            spellings = {
                normalize_name(each).replace("_", "") for each in (metric or measure, measure)
            }
            if metric and not named and not is_generic(measure) and len(spellings) > 1:
                column_names.require_column(metric, [measure], table.name, option="--metric")
            text_columns = [each for each in rest if each not in (data_set, system, measure)]
            text_columns = [each for each in text_columns if metric is None and not _is_index(each)]
        else:
            # Each line is a data set and each column a system, or the other way round.
            key = system or data_set or next(iter([*text_columns, *index]), None)
            count = len(table)
            # Folds or seeds with no name beside them are all of one data set.
            numbered = (name if trials else f"{name} {i + 1}" for i in range(count))
            lines = _read_names(table, key) if key else pl.Series(numbered)
            scored = [each for each in numbers if each != key]
            systems, chosen = select_systems(scored, metric, table.name)
            parts = [(lines, pl.Series([systems[n]] * count), numbers[n]) for n in systems]
            if not parts:
                raise InputError(
                    f"{table.name} has no column of scores: it has {listing(columns)}."
                )
            named = named or chosen
            parts = [(b, a, values) for a, b, values in parts] if system else parts
            text_columns = [each for each in text_columns if each != key]
            text_columns += [] if chosen else [each for each in scored if each not in systems]
        cells = pl.concat(pl.DataFrame(dict(zip(_SCHEMA, part, strict=True))) for part in parts)
        return cls(cells, named or measure, tuple(table.findings))._aggregate(
            table.name, text_columns, trials
        )

    def _aggregate(self, name: str, text_columns: Sequence[str], trials: Sequence[str]) -> Self:
        """Drop summary rows and columns, and average the scores over trials."""
        cells, findings = self.cells, list(self.findings)
        both = pl.concat([cells["data_set"], cells["system"]]).unique(maintain_order=True)
        summaries = [each for each in both if _is_summary(each)]
        cells = cells.filter(~pl.any_horizontal(pl.col("data_set", "system").is_in(summaries)))
        if left := [*summaries, *text_columns]:
            message = f"Left out of {name}, as summaries or not scores: {listing(left)}."
            findings.append(Finding("scores_left_out", message))
        score = pl.col("score")
        means = cells.group_by("data_set", "system", maintain_order=True).agg(
            pl.when(~score.has_nulls()).then(score.sort().mean())
        )
        if trials and len(means) < len(cells):
            message = f"The scores of {name} were averaged over {listing(trials)}."
            cells, findings = means, [*findings, Finding("scores_averaged", message)]
        return replace(self, cells=cells, findings=tuple(findings))


def read_score_table(source: Any, name: str, metric: str | None) -> ScoreTable:
    if not (is_path(source) or is_frame(source)):
        raise UsageError(f"Give the scores as a path or a frame, not a {type(source).__name__}.")
    if hasattr(source, "reset_index"):
        source = source.reset_index()  # A pandas index names the rows.
    return ScoreTable.from_table(read_table(source, ReadOptions(), Registry()), name, metric)


def find_measure(tables: Sequence[ScoreTable]) -> str | None:
    """Return what the tables call their scores, if they give them a name."""
    named = [table.measure for table in tables if table.measure and not is_generic(table.measure)]
    if len(names := set(map(normalize_name, named))) > 1:
        raise InputError(f"The tables hold {listing(sorted(names))}. Give them all one measure.")
    return next(iter(named), None)


def pivot_scores(tables: Sequence[ScoreTable]) -> tuple[Floats, list[str], list[str]]:
    """Pivot the scores to data sets by systems, with NaN for gaps, and return both axes' names."""
    cells = pl.concat(table.cells for table in tables)
    keys = cells.select("data_set", "system")
    if len(duplicates := keys.filter(keys.is_duplicated()).unique(maintain_order=True)):
        data_set, system = duplicates.row(0)
        more = f", and {len(duplicates) - 1:,} more pairs do too" if len(duplicates) > 1 else ""
        raise InputError(
            f"{system!r} has more than one score on {data_set!r}{more}."
            " Keep one of each, or add a column called fold, seed or run to average over."
        )
    data_sets, systems = (column.unique(maintain_order=True) for column in keys)
    rows = cells["data_set"].cast(pl.Enum(data_sets)).to_physical().to_numpy()
    columns = cells["system"].cast(pl.Enum(systems)).to_physical().to_numpy()
    scores = np.full((len(data_sets), len(systems)), np.nan)
    scores[rows, columns] = cells["score"].to_numpy()
    return scores, data_sets.to_list(), systems.to_list()


def check_one_scale(scores: Floats, systems: Sequence[str]) -> None:
    """Refuse a system's percentages beside another's fractions."""
    scores = scores[np.isfinite(scores).all(axis=1)]
    fractions = ((scores >= 0) & (scores <= 1)).all(axis=0)
    percentages = ((scores > 10) & (scores <= 100)).all(axis=0)
    if len(scores) and fractions.any() and percentages.any():
        a, b = (systems[int(each.argmax())] for each in (percentages, fractions))
        raise InputError(
            f"The scores of {a!r} look like percentages, and those of {b!r} like fractions. Write "
            "them on one scale, or if they are, add --higher-is-better."
        )


def _select_metric(table: Table, metric: str | None) -> tuple[Table, str | None]:
    """Keep the rows of one metric, if the table has a column that names the metric."""
    if not (columns := column_names.find_conventional(_METRICS, table.frame.columns)):
        return table, None
    column = columns[0]
    if _parse_scores(table, [column]):  # It holds the scores themselves.
        return table, None
    metrics = _read_names(table, column)
    known = metrics.unique(maintain_order=True).to_list()
    if metric is None and len(known) > 1:
        raise UsageError(f"{table.name} holds {listing(known)}. Pick one with --metric.")
    if (found := column_names.match_name(metric or known[0], known)) is None:
        raise UsageError(f"{table.name} has no {metric!r}. {suggestion(metric or '', known)}")
    return filter_lines(table, metrics == found, column), found


def _find_score_column(columns: Sequence[str], metric: str | None) -> str | None:
    """Find the single column of scores that a table in long format would have."""
    asked = column_names.find_column(metric, columns) if metric else None
    found = column_names.find_conventional(_SCORES, columns) or columns
    return asked or (found[0] if len(found) == 1 else None)


def _parse_scores(table: Table, columns: Sequence[str]) -> dict[str, pl.Series]:
    """Parse the columns that hold scores. In `0.83 ± 0.02`, the first number is the score."""
    if not columns:
        return {}
    cell = pl.all().str.replace(r"\s*(±|\+/?-).*$", "")
    text = pl.DataFrame([strip_text(table.frame[name]) for name in columns]).select(
        pl.when(~cell.str.to_lowercase().is_in(MISSING_NUMBER)).then(cell)
    )
    every = pl.concat(text.get_columns())
    parsed = max((each.parse(every) for each in (POINT, COMMA)), key=pl.Series.count)
    found = {}
    for at, column in enumerate(text):
        values = parsed.slice(at * len(table), len(table))
        if values.count() < column.count() / 2:
            continue
        if (row := (values.is_null() & column.is_not_null()).index_of(True)) is not None:
            raise InputError(
                f"{table.place(row)}: {column.name!r} holds scores, but here {column[row]!r}. "
                "Fix it, or leave the cell empty."
            )
        found[column.name] = values
    return found


def _read_names(table: Table, column: str) -> pl.Series:
    values = strip_text(table.frame[column]).fill_null("")
    if (row := values.index_of("")) is not None:
        raise InputError(f"{table.place(row)}: {column!r} is empty. Give every line a name there.")
    return values


def _is_trial(column: pl.Series) -> bool:
    """Whether a column tells folds or seeds apart, by its name or by cells such as `Fold01`."""
    if _TRIAL.fullmatch(normalize_name(column.name)):
        return True
    return 0 < strip_text(column).str.contains(_FOLD_NAME).sum() == len(column)


def _is_summary(name: str) -> bool:
    """Whether a name is like `mean` or `Avg. accuracy`, but not `Mean Teacher`."""
    words = re.findall(r"[^\W_]+", name.casefold())
    rest = [word for word in words if word not in _AVERAGES]
    return normalize_name(name) in _SUMMARIES or (
        rest != words and all(is_generic(word) or direction_of(word) is not None for word in rest)
    )


def _is_index(column: str) -> bool:
    index_names = (column_names.default_name(0), "index", "#", "no", "no.")
    return column_names.is_id(column) or (column_names.normalize_name(column) in index_names)
