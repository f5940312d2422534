"""What columns are conventionally called, and how a name is matched."""

import re
from collections.abc import Iterable, Sequence

from evalkit.core.options import ReadOptions

# Within a role, a name of an earlier rank wins; two names of one rank are ambiguous.
LABELS = (
    {"label", "labels"},
    {"class", "target", "gold", "gold_label", "true_label", "class_label", "y_true", "truth"},
    {"y", "category", "sentiment", "intent", "polarity", "outcome"},
)
TEXTS = (
    {"text"},
    {"review", "tweet", "message", "sentence", "utterance", "document", "sms", "texts"}
    | {"body", "content", "comment", "review_text", "tweet_text", "comment_text"},
)
OTHERS = {"id", "row", "fold", "group", "prediction", "predictions", "predicted", "pred", "y_pred"}


def key(name: str) -> str:
    """The same for names that differ only in case, padding or what joins their words."""
    return "_".join(name.casefold().replace("-", " ").replace("_", " ").split())


def match(name: str, columns: Sequence[str]) -> str | None:
    if name in columns:
        return name
    return next((column for column in columns if key(column) == key(name)), None)


def conventional(ranks: Iterable[set[str]], columns: Sequence[str]) -> list[str]:
    """The columns that have a name of the best rank present."""
    found = ([column for column in columns if key(column) in rank] for rank in ranks)
    return next(filter(None, found), [])


def expected(reading: ReadOptions) -> set[str]:
    """The keys of the names that mark a row as a header."""
    options = (reading.label, reading.text, reading.id, reading.group, *reading.columns)
    return OTHERS.union(*LABELS, *TEXTS, (key(name) for name in options if isinstance(name, str)))


def is_id(name: str) -> bool:
    """`id`, `user_id`, `PassengerId` and the index that pandas writes, but not `paid`."""
    words = key(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).split("_")
    return words[-1] in {"id", "idx", "uuid", "guid"} or words[0] in {"id", "unnamed:"}


def unnamed(position: int) -> str:
    return f"column_{position + 1}"
