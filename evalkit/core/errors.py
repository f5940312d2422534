"""The errors that a user can act on. The command line prints them and exits with status 2."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


class EvalkitError(ValueError):
    """The base class. A message says what is wrong, where, and what to do next."""


class UsageError(EvalkitError):
    """An option or a pipeline that cannot work."""


class InputError(EvalkitError):
    """Data that cannot be read or evaluated as it is."""


class LimitError(InputError):
    """Something larger than one of the stated limits."""


class ComponentError(EvalkitError):
    """A plugin component failed, or broke its contract."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that suggests the closest choice, or lists them if none is close."""
    names = list(choices)
    folded = {name.casefold(): name for name in names}
    if near := get_close_matches(word.casefold(), folded, n=1):
        return f"Did you mean {folded[near[0]]!r}?"
    return f"Choose from {listing(names, most=20)}." if names else "There are none."


def printable(text: str) -> str:
    """Escape control characters and bidirectional marks, so that the text prints as one line."""
    hidden = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
    return re.sub(hidden, lambda found: repr(found[0])[1:-1], text)


def listing(items: Iterable[object], most: int = 5) -> str:
    """Format items as `'a', 'b' and 3 more`. Quoting shows padding and control characters."""
    values = list(items)
    shown = ", ".join(map(repr, values[:most]))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"
