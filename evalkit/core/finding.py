"""Something about the data or the experiment that bears on the verdict."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    code: str
    """Stable, for programs to match on: `rows_without_label`."""
    message: str
    """A sentence or two, with the consequence in numbers."""
