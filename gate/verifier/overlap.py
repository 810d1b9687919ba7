"""The word-overlap model: from a claim's features to the log-odds that it is unsupported."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from operator import itemgetter
from typing import Any

import numpy as np

from gate.verifier.features import FEATURES, Reading
from gate.verifier.trees import Floats, Trees

WORD_FEATURES = {"worst_word": 1, "linear": 1}
_IN_ORDER = itemgetter(*FEATURES)


def fitted(name: str) -> dict[str, Any]:
    """Parameters that `bench/` fitted and the package ships."""
    stored: dict[str, Any] = json.loads((files("gate.verifier") / "fitted" / f"{name}.json").read_bytes())
    return stored


def terms(reading: Reading) -> set[str]:
    """What the linear model weighs: each absent stem, each other stem, and how the claim opens."""
    absent = set(reading.absent)
    opening = " ".join(reading.claim.stems[:1])
    return {f"-{key}" if key in absent else key for key in reading.claim.stems} | {f"^{opening}"}


def measured(readings: Sequence[Reading]) -> Floats:
    """One row of `FEATURES` for each claim."""
    rows = [_IN_ORDER(reading.features) for reading in readings]
    return np.array(rows, dtype=np.float64).reshape(len(rows), len(FEATURES))


@dataclass(frozen=True)
class Linear:
    """A weight for each term, and a slope for the logarithm of each feature."""

    weights: dict[str, float]
    slopes: list[float]
    bias: float

    def rows(self, readings: Sequence[Reading]) -> Floats:
        """One row for each claim: `FEATURES`, then `WORD_FEATURES`."""
        # An absent word that fitting never saw gets the weight of rare absent words.
        rare = self.weights["-"]
        risks = [
            sorted(self.weights.get(t, rare if t[0] == "-" else 0.0) for t in terms(r)) for r in readings
        ]
        features = measured(readings)
        linear = (np.log1p(features) * self.slopes).sum(axis=1) + [sum(each) + self.bias for each in risks]
        return np.column_stack([features, [each[-1] for each in risks], linear])


@dataclass(frozen=True)
class OverlapModel:
    """The mean of a linear model and trees, which ranks answers better than either."""

    linear: Linear
    trees: Trees

    @classmethod
    def load(cls) -> "OverlapModel":
        """The shipped model."""
        stored = fitted("overlap")
        return cls(Linear(**stored["linear"]), Trees.from_json(stored["trees"]))

    def log_odds(self, rows: Floats) -> Floats:
        """For rows from `Linear.rows`."""
        return (self.trees.log_odds(rows) + rows[:, -1]) / 2
