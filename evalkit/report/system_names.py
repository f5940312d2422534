"""What tables and figures call each system."""

from collections.abc import Sequence
from dataclasses import dataclass

_ROOM = 32
"""For the three names in a line of the table of pairs: both systems, and the winner."""


@dataclass(frozen=True)
class SystemNames:
    names: Sequence[str]
    """In the order of the first table."""

    def key(self, name: str) -> str:
        """The name, or where the names are too long for a table, its place."""
        *others, longest = sorted(map(len, self.names))
        short = not others or 2 * longest + others[-1] <= _ROOM
        return name if short else f"({self.names.index(name) + 1})"

    def full(self, name: str) -> str:
        """As the first table introduces it."""
        return name if self.key(name) == name else f"{self.key(name)} {name}"

    def of(self, name: str) -> str:
        """For a title, unless there is only one."""
        return f" of {name}" if len(self.names) > 1 else ""

    def place(self, name: str) -> int:
        return self.names.index(name)
