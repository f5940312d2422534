"""Compares the indexes of pandas objects, where those say more than the position."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from evalkit.core.arrays import Index
from evalkit.core.errors import InputError


@dataclass(frozen=True)
class RowIndex:
    """The index of a pandas object."""

    name: str
    values: Any

    @classmethod
    def of(cls, source: Any, name: str) -> Self | None:
        return cls(name, source.index) if hasattr(source, "iloc") else None

    @property
    def is_fresh(self) -> bool:
        """Whether it is 0, 1, 2..., as pandas numbers any array, and so says nothing."""
        return bool(np.array_equal(self.values, np.arange(len(self.values))))

    def order_like(self, reference: "RowIndex") -> Index | None:
        """Return the lines in the reference's order, or None to match them by position."""
        own, other = self.values, reference.values
        if len(own) != len(other) or own.equals(other):
            return None
        order = own.get_indexer(other) if own.is_unique and other.is_unique else None
        if order is not None and order.min() >= 0:
            # Predictions for a shuffled frame get a fresh index, as do those made before shuffling.
            if self.is_fresh:
                raise self.conflict(reference, "the same values in another order")
            return np.asarray(order)
        if self.is_fresh or reference.is_fresh:
            return None
        raise self.conflict(reference, "other values, or repeats them in another order")

    def conflict(self, other: "RowIndex", cause: str) -> InputError:
        return InputError(
            f"The index of {self.name} differs from that of {other.name}: it has {cause}. To match "
            "the rows by position, pass .to_numpy() or reset both indexes; to match them by "
            "index, reorder one with .loc[other.index]."
        )
