"""How sentences, tables and figures name systems."""

from collections.abc import Sequence
from dataclasses import dataclass

_ROOM = 32
"""The characters for the three names in a row of the table of pairs: both, and the winner."""


@dataclass(frozen=True)
class SystemNames:
    names: Sequence[str]
    """In the order of the first table."""

    def short(self, name: str) -> str:
        """The name, or where the names are too long for a table, its number."""
        *others, longest = sorted(map(len, self.names))
        fits = not others or 2 * longest + others[-1] <= _ROOM
        return name if fits else f"({self.names.index(name) + 1})"

    def full(self, name: str) -> str:
        """The name with its number, as the first table introduces it."""
        return name if self.short(name) == name else f"{self.short(name)} {name}"

    def of(self, name: str) -> str:
        """The words to add to a title, unless there is only one system."""
        return f" of {name}" if len(self.names) > 1 else ""

    def position(self, name: str) -> int:
        return self.names.index(name)


def join_names(names: Sequence[str], most: int = 4) -> str:
    """`a, b and c`."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def capitalize(text: str) -> str:
    """Unlike `str.capitalize`, leave the rest alone, as in `Macro-F1`."""
    return text[:1].upper() + text[1:]
