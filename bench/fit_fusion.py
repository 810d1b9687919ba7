"""Fits the probes and the trees of the standard verifier."""

import warnings
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from bench.boosting import Mask, fit_trees, folds
from bench.fit_overlap import Claims
from gate.models.entailment import Inference
from gate.verifier.features import FEATURES
from gate.verifier.fusion import FUSED_FEATURES, PROBES, FusionModel, fused_rows, label_odds
from gate.verifier.overlap import WORD_FEATURES
from gate.verifier.trees import Floats, Trees

# The share of each source's groups that goes through the entailment model, which is most of a refit's time.
_SHARES = {"ragtruth_qa_train": 1.0, "ragbench_dev": 0.4, "summedits_dev": 0.7, "scenarios": 1.0}
# More weight on the edited sets catches more planted faults, and ranks real answers worse.
_SOURCE_WEIGHTS = {"ragbench_dev": 1.0, "scenarios": 0.25, "summedits_dev": 0.4}
_EDITED = ("scenarios", "summedits_dev")
# name: (which of the state's four vectors it reads, inverse regularisation, on edited answers, on natural
# ones)
_PROBES = {
    "natural_faults": ((1, 2, 3), 0.0005, False, True),
    "edited_faults": ((0, 1, 2), 0.003, True, False),
    "any_fault": ((0, 1, 2, 3), 0.001, True, True),
}


def in_sample(source: str, group: str) -> bool:
    """Whether a group is among those that the fusion is fitted on."""
    return zlib.crc32(f"x{group}".encode()) % 1000 < 1000 * _SHARES.get(source, 0)


def fit_fusion(
    claims: Claims, rows: Floats, overlap: Floats, inferences: Sequence[Inference | None]
) -> tuple[dict[str, Any], Floats]:
    """The parameters, and each claim's log-odds from models that never saw its group."""
    probes, probe_odds = _fit_probes(claims, inferences)
    features = fused_rows(rows, overlap, label_odds(inferences), probe_odds)
    weights, labels = claims.weights(_SOURCE_WEIGHTS), np.nan_to_num(claims.labels)

    def trees(use: Mask) -> dict[str, Any]:
        directions = [*FEATURES.values(), *WORD_FEATURES.values(), *FUSED_FEATURES.values()]
        return fit_trees(
            features[use], labels[use], weights[use], directions, depth=4, base=features[use, -1]
        )

    log_odds = np.zeros(len(labels))
    for train, held in folds(claims.groups):
        model = FusionModel(np.zeros(0), Trees.from_json(trees(train & (weights > 0))))
        log_odds[held] = model.log_odds(features[held])
    return {"probes": probes, "trees": trees(weights > 0)}, log_odds


def _fit_probes(
    claims: Claims, inferences: Sequence[Inference | None]
) -> tuple[dict[str, list[float]], Floats]:
    asked = np.flatnonzero([inference is not None for inference in inferences])
    states = np.array([inference.state for inference in inferences if inference])
    mean, spread = states.mean(axis=0), states.std(axis=0)
    scaled = (states - mean) / spread
    labels, weights = np.nan_to_num(claims.labels)[asked], claims.weights({})[asked]
    edited = np.array([claims.examples[claims.owner[place]].source in _EDITED for place in asked])
    groups = claims.groups

    def fit(name: str, use: Mask) -> Floats:
        vectors, strength, on_edited, on_natural = _PROBES[name]
        columns = np.isin(np.arange(len(mean)) * 4 // len(mean), vectors)
        use = use & (weights > 0) & np.where(edited, on_edited, on_natural)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = LogisticRegression(C=strength, max_iter=80).fit(
                scaled[use][:, columns], labels[use], weights[use]
            )
        slopes = np.zeros(len(mean))
        slopes[columns] = model.coef_[0] / spread[columns]
        return np.append(slopes, model.intercept_[0] - slopes @ mean)

    odds = np.zeros((len(inferences), len(PROBES)))
    for train, held in folds([groups[place] for place in asked]):
        for column, name in enumerate(PROBES):
            probe = fit(name, train)
            odds[asked[held], column] = states[held] @ probe[:-1] + probe[-1]
    return {name: [float(f"{w:.5g}") for w in fit(name, weights > 0)] for name in PROBES}, odds
