"""How the experiment was done: the rows, the columns taken, the split and the seed."""

from collections.abc import Iterator

from evalkit.analysis import Evaluation
from evalkit.report.blocks import Block, Bullets
from evalkit.run import Run


def method(result: Evaluation, details: bool) -> Iterator[Block]:
    lines = [
        _data(result.run),
        f"Method: {_split(result)}, seed {result.run.provenance.seed}; {result.method}.",
    ]
    if details:
        lines += [f"{each.name}: {each.pipeline}" for each in result.run.systems]
    yield Bullets(lines)


def _data(run: Run) -> str:
    rows, source = run.rows, run.rows.source
    taken = [
        f"{role} = {', '.join(names)}" if len(names) <= 3 else f"{len(names):,} {role}"
        for role, names in source.roles.items()
    ]
    return (
        f"Data: {source.name}, {len(rows):,} rows, {len(rows.classes):,} classes, positive "
        f"{rows.classes[run.positive]!r}." + f" Columns: {'; '.join(taken)}." * bool(taken)
    )


def _split(result: Evaluation) -> str:
    run, first = result.run, result.run.folds[0]
    repeats = f" × {result.repeats} repeats" * (result.repeats > 1)
    if result.folds > 1:
        return f"{result.folds:,} {run.provenance.split} folds{repeats}"
    tested = f"{len(first.test):,} test rows"
    if run.rows.source.test_name:
        tested += f" from {run.rows.source.test_name}"
    if not first.train_size:
        return tested
    kind = "" if run.rows.source.test_name else f"{run.provenance.split}, "
    return f"{kind}{first.train_size:,} training and {tested}{repeats}"
