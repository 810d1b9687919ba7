"""Boosted trees, evaluated with NumPy alone. `bench/` fits them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Trees:
    """Complete binary trees of one depth, one to a row. Node `n` has the children `2n + 1` and `2n + 2`."""

    feature: NDArray[np.intp]
    threshold: Floats
    leaf: Floats

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Trees":
        """Reads what `bench/` wrote."""
        return cls(
            np.array(stored["feature"], np.intp), np.array(stored["threshold"]), np.array(stored["leaf"])
        )

    def log_odds(self, rows: Floats) -> Floats:
        """The sum of the leaves that each row reaches."""
        count, inner = self.feature.shape
        first = np.arange(count) * inner
        row_start = np.arange(len(rows))[:, None] * rows.shape[1]
        node = np.zeros((len(rows), count), np.intp)
        for _ in range(inner.bit_length()):
            at = node + first
            node = 2 * node + 1 + (rows.take(row_start + self.feature.take(at)) > self.threshold.take(at))
        total: Floats = self.leaf.take(node - inner + np.arange(count) * (inner + 1)).sum(axis=1)
        return total
