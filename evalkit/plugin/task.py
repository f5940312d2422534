"""What a fit may know besides its training rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from evalkit.features.matrix import Names, numbered


@dataclass(frozen=True)
class Task:
    classes: tuple[str, ...]
    """The classes that occur in the training rows, sorted. A label is a position in this."""
    seed: int = 0
    positive: int | None = None
    """The positive class; None if the training rows lack it."""
    names: Names = numbered
    """For a classifier: the names of its features."""
    tokens: Callable[[str], list[str]] = str.split
    """What this pipeline's preprocessors make of a text."""
    directives: Mapping[str, str] = field(default_factory=dict)
    """What the data file says of itself, such as `pos-features`."""
