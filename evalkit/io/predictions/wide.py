"""Checks that the columns of a wide file which hold classes can only be systems."""

import re
import shlex
from collections.abc import Mapping, Sequence

import numpy as np

from evalkit.core.arrays import Codes
from evalkit.core.errors import InputError, listing
from evalkit.core.target import NO_CLASS
from evalkit.io.labels import NUMERIC_LABEL
from evalkit.io.predictions import names, parsing
from evalkit.io.predictions.read_file import PredictionFile

_TRUTH = re.compile(
    r"gold(en)?|(ground)?truth|true|gt|targets?|ref(erence)?|expected|actual|correct|solution|key"
    r"|ann(ot\w*)?|raters?|coder|labell?er|worker|turker|human|expert|reviewer|manual|consensus"
    r"|adjudicated"
)
_LABEL_WORDS = {"answer", "answers", "label", "labels", "class", "y", "decision", "category"}
_LABEL_QUALIFIERS = {
    "text",
    "name",
    "str",
    "id",
    "final",
    "raw",
    "original",
    "orig",
    "clean",
    "doc",
}
_SYSTEM = re.compile(
    r"models?|sys(tem)?|clf|classifier|baseline|base|old|new|ours|perfect|oracle|random"
    r"|majority|dummy|ensemble|champion|challenger|prompt|shot|lr|log(istic|reg|it)|glm\w*|[lq]da"
    r"|sv[mc]|knn|g?nb|bayes|rf|forest|tree|dt|xgb\w*|l(ight)?gbm?|gbm|\w*boost|mlp|[acr]?nn|lstm"
    r"|\w*net|\w*bert\w*|vit|llm|\w*gpt|claude|llama|gem(ini|ma)|mi[sx]tral|qwen|phi|deepseek"
    r"|ridge|lasso|perceptron|stacking|voting|bagging"
)
_SHORT_SYSTEM = re.compile(r"[a-z]|[mv]\d[\d.]*", re.IGNORECASE)
_FEATURE = re.compile(r"(is|has|flag|feature|feat)(?![a-z]).*|(?i:[xf]_?\d+|feature.*|.*_flag)")
_FLAG_CLASSES = {"yes", "no", "y", "n", "true", "false", "t", "f"}
_COST_WORDS = {"cost", "latency", "time", "seconds", "loss", "entropy", "weight", "threshold"}
_FEW_ROWS = 20
_MAY_BE_TRUTH = "may be true labels"


def check_systems(
    file: PredictionFile,
    candidates: Mapping[str, Codes | None],
    y_true: Codes,
    classes: Sequence[str],
) -> None:
    """Ask which columns are systems, if one may be true labels or a feature.

    `candidates` has the predicted classes of each column on the rows of `y_true`, or None for a
    column of probabilities.
    """
    # No feature holds classes such as `spam`, but many hold 0 and 1.
    like_features = all(
        NUMERIC_LABEL.fullmatch(c) or c.casefold() in _FLAG_CLASSES for c in classes
    )
    doubts = {}
    for name, codes in candidates.items():
        if _says_prediction(name):
            continue
        if _names_truth(name, alone=len(candidates) == 1):
            doubts[name] = _MAY_BE_TRUTH
        elif _names_system(name):
            continue
        elif codes is not None and (
            _label_may_be_predicted(file)
            or (len(codes) > _FEW_ROWS and np.array_equal(codes, y_true))
        ):
            doubts[name] = _MAY_BE_TRUTH
        elif _is_field_of_record(file, name, candidates):
            doubts[name] = "may describe the item"
        elif len(file.roles.predicted) == 1:
            continue
        elif codes is not None and np.mean(codes == NO_CLASS) > 0.5:
            doubts[name] = "is mostly not a class"
        elif (like_features or codes is None) and _may_be_feature(file, name, candidates, y_true):
            doubts[name] = "may be a feature"
    if doubts:
        raise _ambiguity_error(file, list(candidates), doubts)


def _label_may_be_predicted(file: PredictionFile) -> bool:
    """Whether a file has `label` and a score, as Hugging Face and PyCaret call their output."""
    return str(file.roles.label).casefold() == "label" and any(
        name.casefold() in names.SCORE_WORDS and parsing.is_share(file[name])
        for name in file.roles.predicted
    )


def _says_prediction(name: str) -> bool:
    return bool(
        names.split_words(name) & (names.PREDICTION_WORDS | names.PROBABILITY_WORDS - {"p"})
    )


def names_model(name: str) -> bool:
    """Whether a name, such as `bert` or `model_2`, is a model's, and says nothing more."""
    words = names.split_words(name)
    is_model = _SHORT_SYSTEM.fullmatch(name) or any(map(_SYSTEM.fullmatch, words))
    return bool(is_model) and not words & (names.SCORE_WORDS | _COST_WORDS)


def names_outcome(name: str) -> bool:
    """Whether a name, such as `is_correct`, says whether a prediction was right."""
    words = names.split_words(name)
    return bool(words & {"correct", "wrong", "misclassified"}) and not words & _LABEL_WORDS


def _names_system(name: str) -> bool:
    words = names.split_words(name)
    is_model = names_model(name) or any(map(_SYSTEM.fullmatch, words))
    return is_model or _says_prediction(name) or names.is_score(name)


def _names_truth(name: str, *, alone: bool) -> bool:
    """Whether a name is like `gold`, `annotator_2` or, beside other systems, `answer`."""
    if name.casefold() == "ann":  # A neural network. Annotators are numbered.
        return False
    words = names.split_words(name)
    is_label = bool(words & _LABEL_WORDS) and words <= _LABEL_WORDS | _LABEL_QUALIFIERS
    return any(map(_TRUTH.fullmatch, words)) or (is_label and not alone)


def _is_field_of_record(file: PredictionFile, name: str, candidates: Mapping[str, object]) -> bool:
    """Whether a column is like `doc.decision`, beside a `doc.question` that holds no classes."""
    record = re.match(r"[^\W\d]+\.(?=\D)", name)
    return bool(
        record and any(n.startswith(record[0]) and n not in candidates for n in file.header)
    )


def _may_be_feature(
    file: PredictionFile, name: str, candidates: Mapping[str, Codes | None], y_true: Codes
) -> bool:
    """Whether a column is named like a feature, or two things set it apart from the systems."""
    others = [each for each in candidates if each != name]
    numbered = sum(bool(names.split_words(each) & {"model", "system", "clf"}) for each in others)
    if _FEATURE.fullmatch(name) or numbered > 1 or any(map(_says_prediction, others)):
        return True
    codes = candidates[name]
    signs = (
        len(file.roles.predicted) > len(candidates),
        any(map(_names_system, others)),
        codes is not None and not _beats_chance(codes, y_true),
    )
    return sum(signs) > 1


def _beats_chance(codes: Codes, y_true: Codes) -> bool:
    """Whether the agreement with the labels is two standard errors above that of a shuffle."""
    shares = np.r_[np.bincount(y_true, minlength=codes.max() + 1) / len(y_true), 0]
    chance = shares[codes].mean()
    error = np.sqrt(chance * (1 - chance) / len(y_true))
    return bool(np.mean(codes == y_true) > chance + 2 * error)


def _ambiguity_error(
    file: PredictionFile, columns: Sequence[str], doubts: Mapping[str, str]
) -> InputError:
    def option(names: Sequence[str]) -> str:
        return f"--systems {shlex.quote(','.join(names))}"

    sure = [name for name in columns if name not in doubts]
    causes = "; ".join(f"{name!r} {doubt}" for name, doubt in list(doubts.items())[:5])
    lines = [f"{file.name}: which columns are systems' predictions? {causes}."]
    if not sure and _MAY_BE_TRUTH not in doubts.values():  # Such as `y_proba`, beside a feature.
        sure = [name for name in file.roles.predicted if name not in doubts and _names_system(name)]
    if sure:
        lines.append(f"  To compare only {listing(sure)}, add {option(sure)}")
    lines.append(f"  To compare {listing(columns)}, add {option(columns)}")
    truth = next((name for name, doubt in doubts.items() if doubt == _MAY_BE_TRUTH), None)
    if truth and (systems := sure or [name for name in [file.roles.label] if name]):
        fix = f"--label {shlex.quote(truth)} {option(systems)}"
        lines.append(f"  To judge {listing(systems)} by {truth!r}, add {fix}")
    return InputError("\n".join(lines))
