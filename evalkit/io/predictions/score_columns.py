"""Finds a system's probabilities in the layouts that the common tools write."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes
from evalkit.core.errors import InputError
from evalkit.core.target import NO_CLASS
from evalkit.io.column_names import find_conventional
from evalkit.io.labels import NUMERIC_LABEL, match_labels
from evalkit.io.predictions import names, parsing
from evalkit.io.predictions.columns import PredictionColumns
from evalkit.io.predictions.predicted_labels import PredictedLabels
from evalkit.io.predictions.probabilities import Probabilities, roc_area, sum_to_one
from evalkit.io.predictions.read_file import PredictionFile

_WORD = (
    r"(?:y|pred(?:ict(?:ed|ions?)?)?|prob(?:as?|s|abilit(?:y|ies))?|scores?|conf(?:idence)?"
    r"|class|label)"
)
_AFFIXED = (
    re.compile(r"()(.+)()", re.DOTALL),
    re.compile(rf"((?:{_WORD}[_ .:]+)+|(?:{_WORD}|p)\(|(?:{_WORD}|[px])(?=\d))(.+?)(\)?)", re.I),
    re.compile(rf"((?:class[_ .]?)?)(.+?)((?:[_ .](?:{_WORD}|p))+)", re.I),
)
"""A class's name between a prefix and a suffix, as in `yes`, `p1`, `P(yes)` and `yes_proba`."""
_AGREEMENT = 0.9


def sklearn_order(classes: Sequence[str], *, string_labels: bool) -> list[str]:
    """Order the classes as scikit-learn does: numbers by value, unless given as strings."""
    by_value = not string_labels and all(map(NUMERIC_LABEL.fullmatch, classes))
    return sorted(classes, key=float) if by_value else list(classes)


def add_class_probabilities(file: PredictionFile, classes: Sequence[str]) -> PredictionFile:
    """Find probabilities that can be recognized only once the classes are known, in order."""
    roles = file.roles
    if roles.probabilities:
        return replace(file, roles=_reread_unknown_classes(file, classes))
    if roles.row or (roles.named and len(roles.predicted) > 1):
        return file
    stated = (
        [*roles.predicted] if roles.named else find_conventional(names.PREDICTIONS, roles.predicted)
    )
    spare = [
        n for n in (*roles.predicted, *roles.others) if n in file.table.frame and n not in stated
    ]
    shares = [name for name in spare if parsing.is_share(file[name])]
    found = _find_named_after_classes(file, shares, classes) if file.table.named else {}
    numbered = [str(at) for at in range(len(classes))]
    is_array = shares == numbered or (not file.table.named and len(shares) == len(classes))
    if by_order := not found and is_array and sum_to_one([file[name] for name in shares]):
        found = dict(zip(shares, classes, strict=True))
    vectors = (n for n in spare if names.is_score(n) and parsing.is_vector(file[n]))
    used = {*stated, *found}
    if not found and (vector := next(vectors, None)):
        parts = _split_vector(file[vector], classes, [file[name] for name in stated])
        frame = file.table.frame.with_columns(parts.values())
        file = replace(file, table=replace(file.table, frame=frame))
        found, used = {column.name: name for name, column in parts.items()}, used | {vector}
    if not found or len(stated) > 1:
        return file
    others = tuple(name for name in (*roles.predicted, *roles.others) if name not in used)
    roles = replace(roles, predicted=tuple(stated), probabilities=found, by_order=by_order)
    return replace(file, roles=replace(roles, others=others))


def read_lone_score(
    file: PredictionFile, name: str, predicted: Codes, lines: Codes, classes: Sequence[str]
) -> Probabilities | None:
    """Read one score beside predictions of two classes, if they show whose probability it is."""
    column, place = file[name], file.table.place
    scores = parsing.parse_floats(column).to_numpy(writable=True)
    own, second = scores[lines], predicted == 1
    if (predicted == NO_CLASS).any() or not ((own >= 0) & (own <= 1)).all():
        return None
    is_confidence = bool(names.split_words(name) & names.CONFIDENCE_WORDS)
    is_constant = second.all() or not second.any()
    if is_constant and not is_confidence:
        raise InputError(
            f"{file.name}: {name!r} is the probability of which class? Every prediction is "
            f"{classes[predicted[0]]!r}, so they do not show it. Call the column p_{classes[0]} or "
            f"p_{classes[1]}, or leave it out with --ignore {shlex.quote(name)}."
        )
    # How often a row that is predicted as the second class scores above one of the first.
    above = 0.5 if is_constant else roc_area(own, second)
    if own.min() >= 0.5:
        # It is the predicted class's probability, unless a high threshold explains it as well.
        if not is_confidence and above in (0, 1):
            return None
        scores[lines] = np.where(second, own, 1 - own)
        return Probabilities([pl.Series(column.name, scores)], [1], place)
    if max(above, 1 - above) < (1 if is_confidence else _AGREEMENT):
        return None
    return Probabilities([column], [int(above > 0.5)], place)


def _reread_unknown_classes(file: PredictionFile, classes: Sequence[str]) -> PredictionColumns:
    """Read `proba_0` and `proba_1`, or `prob_positive`, if the classes have other names."""
    roles, order = file.roles, sklearn_order(classes, string_labels=False)
    if (match_labels(list(roles.probabilities.values()), classes) != NO_CLASS).any():
        return roles
    if len(lone := tuple(roles.probabilities)) == 1 and names.is_score(*lone):
        predicted, others = (roles.predicted, lone) if roles.predicted else (lone, ())
        return replace(roles, predicted=predicted, probabilities={}, others=others + roles.others)
    by_number = {number: name for name, number in roles.probabilities.items()}
    if by_number.keys() == {str(at) for at in range(len(order))}:
        columns = [by_number[str(at)] for at in range(len(order))]
        if _confirm_order([file[n] for n in columns], order, [file[n] for n in roles.predicted]):
            return replace(roles, probabilities=dict(zip(columns, order, strict=True)))
    return roles


def _confirm_order(
    columns: Iterable[pl.Series], order: Sequence[str], predicted: Sequence[pl.Series]
) -> bool:
    """Whether the predictions are the likeliest classes, if the columns are in this order."""
    tops = [parsing.parse_floats(each.head(parsing.SAMPLE_ROWS)).to_numpy() for each in columns]
    likeliest = np.argmax(tops, axis=0)
    answers = (PredictedLabels.of(each.head(len(likeliest)), order).codes for each in predicted)
    return any(np.mean(codes == likeliest) > 0.99 for codes in answers)


def _find_named_after_classes(
    file: PredictionFile, shares: Sequence[str], classes: Sequence[str]
) -> dict[str, str]:
    """Return the class of each column, if one set of columns that are named alike has them."""
    families: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for name in shares:
        for found in filter(None, (pattern.fullmatch(name) for pattern in _AFFIXED)):
            families[found[1], found[3]][name] = found[2]
    complete = []
    for affixes, family in families.items():
        codes = match_labels(list(family.values()), classes)
        known = {
            name: family[name] for name, code in zip(family, codes, strict=True) if code != NO_CLASS
        }
        is_probability = names.split_words(" ".join(affixes)) & names.PROBABILITY_WORDS
        if len(known) == len(classes):
            # A model may know classes that the test set lacks.
            whole = (each for each in (known, family) if sum_to_one([file[n] for n in each]))
            complete += [each] if (each := next(whole, None)) else []
        elif is_probability and len(classes) == 2 and len(known) == len(family) == 1:
            complete.append(known)
    return complete[0] if len(complete) == 1 else {}


def _split_vector(
    column: pl.Series, classes: Sequence[str], predicted: Sequence[pl.Series]
) -> dict[str, pl.Series]:
    """Split vectors of probabilities by class, if the classes or the predictions give the order."""
    vectors, order = parsing.parse_vectors(column), sklearn_order(classes, string_labels=False)
    if not (vectors.list.len() == len(order)).fill_null(False).all():
        return {}
    parts = {
        name: vectors.list.get(at).alias(f"{column.name}[{at}]") for at, name in enumerate(order)
    }
    agrees = _confirm_order(parts.values(), order, predicted)
    are_positions = np.array_equal(
        match_labels([str(at) for at in range(len(order))], order), range(len(order))
    )
    return parts if (agrees or are_positions) and sum_to_one(list(parts.values())) else {}
