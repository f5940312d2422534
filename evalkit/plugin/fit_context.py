"""The context that is passed to `fit` along with the training data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from evalkit.features.matrix import Names, default_names


@dataclass(frozen=True)
class Task:
    classes: tuple[str, ...]
    """The sorted classes of the training rows. A label is an index into this tuple."""
    seed: int = 0
    positive: int | None = None
    """The index of the positive class, or None if no training row has it."""
    names: Names = default_names
    """The feature names. They are set only for a classifier."""
    tokens: Callable[[str], list[str]] = str.split
    """Applies this pipeline's preprocessors to a text."""
    directives: Mapping[str, str] = field(default_factory=dict)
    """Metadata from the data file, such as `pos-features`."""
