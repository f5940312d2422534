"""What people and tools call the columns of a prediction file."""

import re

from evalkit.io import column_names

LABELS = (
    *column_names.LABELS[:2],
    {"obs", "actual", "true", "ground_truth", "y_test", "true_class", "actual_label"},
    *column_names.LABELS[2:],
)
PREDICTIONS = (
    {"prediction", "predictions", ".pred_class", "prediction_label"},
    {"predicted", "pred", "preds", "y_pred", "y_hat", "yhat", "predicted_label", "pred_label"}
    | {"predicted_class", "pred_class", "predict"},
)
TOOL_IDS = ({".row", "rowindex", "row_ids"},)
"""The row numbers of tidymodels, caret and mlr3."""
INPUTS = (*column_names.TEXTS, {"prompt", "question", "input", "query"})
SYSTEMS = (
    {"system", "model", "classifier", "method", "algorithm", "learner", "pipeline", "estimator"}
    | {"system_name", "model_name", "classifier_name", "model_id", "learner_id", "wflow_id"},
    {".config"},
)
PROBABILITY = re.compile(
    r"(?:p|probs?|probas?|probability|probabilities|\.pred|prediction_score)[_ .]"
    r"(?:class[_ ](?=\d))?(.+)",
    re.IGNORECASE | re.DOTALL,
)
"""A column of one class's probabilities, whose group is the class."""

PROBABILITY_WORDS = {"p", "prob", "probs", "proba", "probas", "probability", "probabilities"}
CONFIDENCE_WORDS = {"confidence", "conf", "certainty"}
PREDICTION_WORDS = {"pred", "preds", "predict", "predicted", "prediction", "predictions", "hat"}
SCORE_WORDS = PROBABILITY_WORDS | CONFIDENCE_WORDS | {"score", "scores"}
_SCORE_QUALIFIERS = PREDICTION_WORDS | {"y", "model", "class", "label", "max", "top", "values"}
_SCORE_QUALIFIERS |= {"pos", "positive"}
_SAMPLE_WORDS = {"sample", "epoch", "repeat", "rep", "repetition", "replicate", "seed", "run"}
_SAMPLE_WORDS |= {"trial", "attempt", "generation", "gen", "rollout", "draw", "completion", "try"}
_ITEM_WORDS = {"item", "question", "qid", "problem", "doc", "document", "example", "instance"}
_ITEM_WORDS |= {"prompt", "query", "task", "case"}
_NUMBER_WORDS = {"id", "idx", "index", "no", "num", "number", "n"}
_CV_WORDS = _NUMBER_WORDS | {"cv", "k", "outer", "test", "val", "valid", "validation", "oof"}
_SPLIT_WORDS = {"split", "set", "subset", "partition", "part", "phase", "stage", "dataset", "fold"}
_SPLIT_WORDS |= {"usage", "mode", "source", "origin"}
_PARTS = {
    "train": {"train", "training", "trainval"},
    "test": {"test", "testing", "holdout", "heldout"},
    "validation": {"val", "valid", "validation", "dev", "eval", "evaluation", "calibration"},
}
_REMARK_WORDS = {"note", "notes", "remark", "remarks", "comments", "explanation", "rationale"}
_REMARK_WORDS |= {"reason", "reasoning", "justification", "response", "output", "answer", "error"}


def split_words(name: str) -> set[str]:
    """Return the lower-case words of a name, without its digits."""
    return set(re.findall(r"[^\W\d_]+", _separate(name).casefold()))


def is_score(name: str, system: str = "") -> bool:
    """Whether a name is that of a score for no stated class: `y_proba`, or `rf_proba` for `rf`."""
    words = split_words(name)
    return bool(words & SCORE_WORDS) and _stem(name) == _stem(system)


def _stem(name: str) -> list[str]:
    words = re.findall(r"[^\W_]+", _separate(name).casefold())
    return [word for word in words if word not in SCORE_WORDS | _SCORE_QUALIFIERS]


def _separate(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)


def is_sample(name: str) -> bool:
    """Whether a name, such as `epoch` or `sample_idx`, numbers the answers to one item."""
    words = split_words(name) - _NUMBER_WORDS - {"random", "train", "training"}
    return (bool(words) and words <= _SAMPLE_WORDS) or is_training_run(name)


def is_training_run(name: str) -> bool:
    """Whether a name, such as `seed`, usually numbers separately trained models."""
    if split_words(name) == {"random", "state"}:
        return True
    return _is_called(name, {"seed", "run"}, _NUMBER_WORDS | {"random", "train", "training"})


def is_fold(name: str) -> bool:
    """Whether a name is like `kfold` or `cv_fold`. `fold_1` is one fold's model instead."""
    return _is_called(name, {"fold", "folds", "kfold", "skfold", "cvfold", "foldid"}, _CV_WORDS)


def is_repeat(name: str) -> bool:
    return _is_called(name, {"repeat", "rep", "repetition"}, _CV_WORDS)


def is_group(name: str) -> bool:
    return _is_called(name, {"group", "groups"}, _NUMBER_WORDS)


def is_split(name: str) -> bool:
    """Whether a name, such as `split` or `is_train`, may say which rows were trained on."""
    words = _SPLIT_WORDS.union(*_PARTS.values())
    found = split_words(name) - {"is", "in", "data", "name", "type"}
    return bool(found) and found <= words


def may_flag_validation(name: str) -> bool:
    """Whether a name is like `is_valid`, which marks either validation rows or sound ones."""
    words = split_words(name)
    return bool(words & {"is", "in"} and words & _PARTS["validation"])


def split_part(column: str, value: str) -> str | None:
    """Say whether a value of such a column means "train", "test" or "validation"."""
    flag = {"true": True, "1": True, "false": False, "0": False}.get(value.casefold())
    words = split_words(value if flag is None else column)
    parts = [part for part, spellings in _PARTS.items() if words & spellings]
    if flag is None:
        return next(iter(parts), None)
    # A column of flags called `test` or `is_valid` may be a system, or describe the row.
    if parts != ["train"] and words not in ({"is", "test"}, {"in", "test"}):
        return None
    return parts[0] if flag else "test" if parts == ["train"] else "train"


def _is_called(name: str, nouns: set[str], qualifiers: set[str]) -> bool:
    words = split_words(name) - qualifiers
    return len(words) == 1 and words <= nouns and not re.search(r"\d", name)


def is_item(name: str) -> bool:
    """Whether a name, such as `item` or `question_id`, identifies what the systems were asked."""
    return bool(words := split_words(name) - _NUMBER_WORDS) and words <= _ITEM_WORDS


def is_remark(name: str) -> bool:
    """Whether a name is that of prose about a row, which is not the model's input."""
    return bool(split_words(name) & _REMARK_WORDS)
