"""Results as Polars frames, for `Report` and for the files that options ask for."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from evalkit.analysis.classification.errors import Errors
from evalkit.analysis.evaluation import Evaluation
from evalkit.analysis.intervals_and_tests import Measured
from evalkit.analysis.learning_curves import LearningCurves
from evalkit.analysis.ranking import Ranking
from evalkit.analysis.transfer import Transfer
from evalkit.core.arrays import Index
from evalkit.core.run import Fold, Predictions, Run
from evalkit.core.target import Target
from evalkit.stats.results import Estimate

Result: TypeAlias = Evaluation | LearningCurves | Transfer | Ranking
_ESTIMATE = dict.fromkeys(["value", "low", "high"], pl.Float64)
_PAIR = {"a": pl.String, "b": pl.String, "difference": pl.Float64, "low": pl.Float64}
_PAIR |= {"high": pl.Float64, "p": pl.Float64, "p_adjusted": pl.Float64, "winner": pl.String}


def scores_frame(result: Result) -> pl.DataFrame:
    schema: dict[str, Any] = {"system": pl.String}
    rows: list[tuple[Any, ...]]
    match result:
        case Evaluation():
            schema |= _ESTIMATE
            schema |= {f"metric:{n}" if n in schema else n: float for n in result.metrics.by_name}
            rows = [
                (s.name, *_ends(result.score(s)), *(_ends(each)[0] for each in s.scores.values()))
                for s in result.systems
            ]
        case LearningCurves():
            schema |= {"rows": pl.Int64, **_ESTIMATE, "train": pl.Float64}
            rows = [
                (curve.system.name, point.rows, *_ends(point.test), _ends(point.train)[0])
                for curve in result.curves
                for point in curve.points
            ]
        case Transfer():
            schema |= {"train": pl.String, "test": pl.String, **_ESTIMATE}
            rows = [
                (matrix.system.name, cell.train, cell.test, *_ends(cell.score))
                for matrix in result.matrices
                for cell in matrix.cells
            ]
        case Ranking():
            return pl.DataFrame(result.systems).rename({"name": "system"})
    return pl.DataFrame(rows, schema, orient="row")


def pairs_frame(result: Evaluation | Transfer | Ranking) -> pl.DataFrame:
    if isinstance(result, Ranking):
        return pl.DataFrame(result.comparisons, schema_overrides={"winner": pl.String})
    pairs = () if isinstance(result, Transfer) else result.comparisons
    rows = [(c.a, c.b, *_ends(c.difference), c.p, c.p_adjusted, c.winner) for c in pairs]
    return pl.DataFrame(rows, _PAIR, orient="row")


def _ends(value: Measured) -> tuple[float | None, ...]:
    return (value.value, value.low, value.high) if isinstance(value, Estimate) else (None,) * 3


def predictions_table(run: Run, *, probabilities: bool = False) -> pl.DataFrame:
    """Make a row for each test row of each repeat, in file order, with a column for each system."""
    sizes, repeats = [len(fold.test) for fold in run.folds], np.array([f.repeat for f in run.folds])
    folds = np.arange(len(repeats)) - np.searchsorted(repeats, repeats)
    tested = np.concatenate([fold.test for fold in run.folds])
    split = {"repeat": np.repeat(repeats, sizes), "fold": np.repeat(folds, sizes)}
    columns = _row_columns(run, tested, **split)
    label = columns.pop("label")
    columns |= _cluster_column(run, tested)
    by_fold = _training_columns(run.folds, tested)
    columns |= {
        name: each.gather(np.repeat(np.arange(len(sizes)), sizes)) for name, each in by_fold.items()
    }
    columns["label"] = label
    for system in (each for each in run.systems if not each.error):
        name = f"system:{system.name}" if system.name in columns else system.name
        columns[name] = run.target.decode(np.concatenate([part.labels for part in system.tested]))
        if probabilities:
            columns |= probability_columns(Predictions.join(system.tested), run.target, f"{name}:")
    return pl.DataFrame(columns).sort("repeat", "row")


def _cluster_column(run: Run, tested: Index) -> dict[str, Any]:
    """Return the rows' clusters, unless the test rows are independent or are just grouped."""
    if run.rows.clusters is None:
        return {}
    rows = np.flatnonzero(np.bincount(tested))
    groups = rows if run.rows.groups is None else run.rows.groups.gather(rows)
    both = pl.DataFrame({"cluster": run.rows.clusters[rows], "group": groups})
    is_implied = both["cluster"].n_unique() == both["group"].n_unique() == both.n_unique()
    return {} if is_implied else {"cluster": run.rows.clusters[tested]}


def _training_columns(folds: Sequence[Fold], tested: Index) -> dict[str, pl.Series]:
    """Describe each fold's training rows, unless they are simply all the table's other rows."""
    listed = np.bincount(tested, minlength=folds[0].rows) > 0
    rows = np.count_nonzero(listed)
    plain = (f.train_size + len(f.test) == rows and not listed[f.unused].any() for f in folds)
    if len(folds) == 1 or all(plain):
        return {}
    columns = {"train_size": pl.Series([fold.train_size for fold in folds])}
    ranges, skips = [], False
    for _, members in groupby(folds, lambda fold: fold.repeat):
        repeat = list(members)
        owner = np.full(repeat[0].rows, len(repeat))
        for number, fold in enumerate(repeat):
            owner[fold.test] = number
        for fold in repeat:
            used = np.flatnonzero(np.bincount(owner[fold.train])[: len(repeat)])
            skips |= len(used) < len(repeat) - 1
            ranges.append(_format_ranges(used))
    return columns | ({"train_folds": pl.Series(ranges, dtype=pl.String)} if skips else {})


def _format_ranges(numbers: Index) -> str | None:
    """Write ascending numbers as in `0..3 7`, which a spreadsheet does not take for a date."""
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1) if len(numbers) else []
    return " ".join(f"{run[0]}..{run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs) or None


def probability_columns(
    predictions: Predictions, target: Target, prefix: str = ""
) -> dict[str, Any]:
    """Return a column `p_<class>` for each class, if the predictions have probabilities."""
    if not (scores := predictions.scores) or not scores.probabilistic or scores.classes is None:
        return {}
    by_class = zip(target.classes, scores.classes.T, strict=True)
    return {f"{prefix}p_{name}": np.exp(logs) for name, logs in by_class}


def errors_table(run: Run, errors: Errors) -> pl.DataFrame:
    """Make a row for each row that any system got wrong, the likeliest label errors first."""
    y_pred = dict(zip((system.name for system in errors.systems), errors.y_pred, strict=True))
    columns = _row_columns(run, errors.rows, fold=errors.folds)
    columns |= {s.name: run.target.decode(y_pred[s.name]) for s in run.systems if not s.error}
    columns |= {"kind": errors.kinds, "margin": errors.margin, "confidence": errors.confidence}
    columns["text"] = None if run.rows.text is None else run.rows.text.gather(errors.rows)
    for column in run.rows.columns:
        name = f"column:{column.name}" if column.name in (*columns, "id", "group") else column.name
        columns[name] = column.gather(errors.rows)
    return pl.DataFrame({k: v for k, v in columns.items() if v is not None}, nan_to_null=True)


def _row_columns(run: Run, rows: Index, **split: Any) -> dict[str, Any]:
    names = {"id": run.rows.ids, "group": run.rows.groups}
    present = {key: column.gather(rows) for key, column in names.items() if column is not None}
    label = run.target.decode(run.target.values[rows])
    return {"row": run.rows.positions[rows], **split, **present, "label": label}
