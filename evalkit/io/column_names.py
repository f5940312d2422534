"""Conventional column names, and the matching of a user's name to a column."""

import re
from collections.abc import Iterable, Sequence

from evalkit.core.errors import InputError, suggestion
from evalkit.core.options import ReadOptions

# Within a role, a name in an earlier set wins, and two names in one set are ambiguous.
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
ONLY_TEXTS = {"text", "texts", "sentence", "utterance", "tweet", "sms", "review"}
ONLY_TEXTS |= {"review_text", "tweet_text", "comment_text"}
"""Names that say the rows are texts. A `comment` or a `message` may be one column among many."""
OTHERS = {"id", "row", "fold", "group", "prediction", "predictions", "predicted", "pred", "y_pred"}


def normalize_name(name: str) -> str:
    """Normalize a name's case, padding and word separators."""
    return "_".join(name.casefold().replace("-", " ").replace("_", " ").split())


def match_name(name: str, names: Sequence[str]) -> str | None:
    """Find a name exactly, or else ignoring case, padding and word separators."""
    if name in names:
        return name
    return next((each for each in names if normalize_name(each) == normalize_name(name)), None)


def find_column(name: str, columns: Sequence[str]) -> str | None:
    """Find the column that a user means. In a file without a header, `2` means `column_2`."""
    return match_name(name, columns) or match_name(f"column_{name}", columns)


def require_column(
    name: str, columns: Sequence[str], source: str, *, option: str = "", has_header: bool = True
) -> str:
    """Find a column as `find_column` does, or raise an error that names `source` and `option`."""
    if found := find_column(name, columns):
        return found
    hint = suggestion(name, columns) if has_header else "It has no header: add --columns."
    if "," in name and all(find_column(each, columns) for each in map(str.strip, name.split(","))):
        hint = "Name one column: evalkit supports neither multi-label tasks nor several texts."
    purpose = f" for {option}" if option else ""
    raise InputError(f"{source} has no column {name!r}{purpose}. {hint}")


def find_conventional(ranks: Iterable[set[str]], columns: Sequence[str]) -> list[str]:
    """Return the columns whose names are in the first of `ranks` that has any."""
    found = ([column for column in columns if normalize_name(column) in rank] for rank in ranks)
    return next(filter(None, found), [])


def expected_header_names(reading: ReadOptions) -> set[str]:
    """Return the normalized names that identify a row as a header."""
    options = (reading.label, reading.text, reading.id, reading.group, *reading.columns)
    return OTHERS.union(
        *LABELS, *TEXTS, (normalize_name(name) for name in options if isinstance(name, str))
    )


def is_id(name: str) -> bool:
    """Whether a name is like `id`, `user.id`, `PassengerId` or a pandas index, but not `paid`."""
    words = normalize_name(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\w)\.(?=\D)", "_", name)).split("_")
    return words[-1] in {"id", "idx", "uuid", "guid"} or words[0] in {"id", "unnamed:"}


def default_name(position: int) -> str:
    return f"column_{position + 1}"
