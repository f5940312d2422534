"""The wording of the findings about classes."""

import shlex
from collections.abc import Sequence

from evalkit.analysis.checks import classes
from evalkit.analysis.checks.leakage import Leak
from evalkit.analysis.checks.time_order import TimeNeighbours
from evalkit.analysis.evaluation import Evaluation
from evalkit.core.dataset import Finding
from evalkit.core.errors import listing
from evalkit.report import numbers
from evalkit.report.sections.findings import describe, describe_scores


@describe.register
def _unseen_classes(found: classes.UnseenClasses, result: Evaluation) -> Finding:
    return Finding(
        "class_not_in_training",
        f"{found.rows:,} of the {len(result.out_of_fold):,} test rows "
        f"{'have' if found.rows > 1 else 'has'} a class that training lacked "
        f"({listing(found.names, 3)}), so accuracy cannot exceed "
        f"{numbers.score(found.accuracy_ceiling)}."
        + describe_scores(found.scores, "without them", result.metric),
    )


@describe.register
def _small_classes(found: classes.SmallClasses, result: Evaluation) -> Finding:
    count, trained = len(found.names), result.out_of_fold.knows_training_rows
    message = (
        f"{count:,} of the {found.classes:,} classes {'have' if count > 1 else 'has'} fewer than "
        f"{found.minimum} rows ({listing(found.names, 3)}), too few to "
        f"{'learn or test' if trained else 'test'} well"
    )
    if found.singletons and trained:
        message += f"; {found.singletons:,} with one row cannot be both learned and tested"
    if count < found.classes:
        message += (
            f". That is {numbers.rough_share(found.share_of_rows)} of the rows, but "
            f"{numbers.rough_share(count / found.classes)} of a macro average"
        )
    return Finding("small_classes", f"{message}.")


@describe.register
def _imbalance(found: classes.Imbalance, result: Evaluation) -> Finding:
    share = numbers.rough_share(found.share)
    return Finding(
        "imbalanced_classes",
        f"Accuracy hides the rare classes: {found.largest!r} has {share} "
        f"of the test rows, and {found.system} scores {numbers.score(found.accuracy)}, but "
        f"{numbers.score(found.balanced_accuracy)} with each class weighted equally. Consider "
        "--metric macro_f1 or balanced_accuracy.",
    )


@describe.register
def _skewed_fold(found: classes.SkewedFold, result: Evaluation) -> Finding:
    where, spread = f"fold {found.fold}" if result.design.layout.folds > 1 else "the test set", ""
    if found.score_range:
        low, high = (numbers.score(each, result.metric.percent) for each in found.score_range)
        subject = f"The {result.metrics.title} of {result.ranked[0].name}"
        spread = f" {subject} runs from {low} to {high} by fold."
    cause, remedy = "The file's order skews", "The default split does not depend on the order."
    if found.by_groups:
        cause = "The groups skew"
        remedy = "Training leans the other way, which can put a weak learner below chance and make "
        remedy += "any other look better. Use --split stratified with fewer --folds."
    return Finding(
        "skewed_folds",
        f"{cause} the split: {found.label!r} is {numbers.rough_share(found.share)} of {where}, and "
        f"{numbers.rough_share(found.overall_share)} of all rows.{spread} {remedy}",
    )


@describe.register
def _conflicting_labels(found: classes.ConflictingLabels, result: Evaluation) -> Finding:
    rows = result.run.rows

    def name_row(row: int) -> str:
        in_test_file = rows.source.test_name and row >= result.run.folds[0].test[0]
        return f"{'test row' if in_test_file else 'row'} {rows.positions[row]}"

    noun = "input" if rows.text is None else "text"
    subject = f"{found.inputs:,} {noun}s have" if found.inputs > 1 else f"One {noun} has"
    return Finding(
        "conflicting_labels",
        f"{subject} more than one label, in {found.rows:,} rows (such as "
        f"{' and '.join(map(name_row, found.example))}, from 0). Any one classifier must get "
        f"{found.unavoidable_errors:,} of them wrong, which is "
        f"{numbers.rough_share(found.unavoidable_errors / len(rows))} of the data.",
    )


def describe_leaks(leaks: Sequence[Leak]) -> Finding:
    worst = max(leaks, key=lambda leak: leak.correct)
    others = [str(leak.column) for leak in leaks if leak is not worst]
    remedy = "remove it from the matrix (columns count from 0)"
    if isinstance(worst.column, str):
        remedy = f"add --ignore {shlex.quote(','.join([worst.column, *others[:5]]))}"
    also = f" So {'do' if others[1:] else 'does'} {listing(others)}." if others else ""
    return Finding(
        "column_gives_label_away",
        f"Possible target leakage: the column {worst.column!r} alone gets {worst.correct:,} of "
        f"{worst.guessed:,} rows right, by looking up other rows.{also} If it is not known at "
        f"prediction time, the scores are too high: {remedy}.",
    )


def describe_time_neighbours(found: TimeNeighbours) -> Finding:
    near, far = map(numbers.rough_share, (found.agreement, found.distant_agreement))
    return Finding(
        "neighbours_in_time",
        f"Rows that follow each other by {found.column!r} share their label {near} of the time, "
        f"against {far} for rows further apart, and the split trains on a test row's neighbours. "
        "The scores are too high for later rows: sort the file by time, and use --split "
        "progressive.",
    )
