"""The word-overlap model: from a claim's features to the log-odds that it is unsupported."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy as np

from gate.verifier.features import FEATURES, Reading
from gate.verifier.trees import Floats, Trees

WORD_FEATURES = {"word_risk": 1, "worst_word": 1}


def terms(reading: Reading) -> set[str]:
    """What the word model weighs: each absent stem, each other stem, and how the claim opens."""
    absent = set(reading.absent)
    opening = " ".join(reading.claim.stems[:1])
    return {f"-{key}" if key in absent else key for key in reading.claim.stems} | {f"^{opening}"}


def feature_rows(readings: Sequence[Reading], weights: Mapping[str, float]) -> Floats:
    """One row for each claim: `FEATURES`, then `WORD_FEATURES`."""
    rows = []
    for reading in readings:
        # An absent word that fitting never saw gets the weight of rare absent words.
        risks = sorted(weights.get(term, weights["-"] if term[0] == "-" else 0.0) for term in terms(reading))
        rows.append([*map(reading.features.__getitem__, FEATURES), sum(risks), risks[-1]])
    return np.array(rows, dtype=np.float64).reshape(len(rows), len(FEATURES) + len(WORD_FEATURES))


def fitted(name: str) -> dict[str, Any]:
    """Parameters that `bench/` fitted and the package ships."""
    stored: dict[str, Any] = json.loads((files("gate.verifier") / "fitted" / f"{name}.json").read_bytes())
    return stored


@dataclass(frozen=True)
class OverlapModel:
    """Word weights and trees."""

    weights: dict[str, float]
    trees: Trees

    @classmethod
    def load(cls) -> "OverlapModel":
        """The shipped model."""
        stored = fitted("overlap")
        return cls(stored["weights"], Trees.from_json(stored["trees"]))
