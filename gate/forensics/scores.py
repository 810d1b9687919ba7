"""The shape of the retrieval scores."""

import math
import statistics
from collections.abc import Sequence
from itertools import pairwise

from rules.trace import Trace

Readings = dict[str, "float | Missing"]
SHAPE = ("score_entropy", "normalized_entropy", "score_gap", "decay_rate", "tail_mass")
# Reciprocal-rank fusion gives scores of about 0.03 at most.
_LEAST_TOP_SIMILARITY = 0.1
_LEAST_SCORE = 0.001


class Missing(str):
    """Stands for a signal that cannot be computed, and says why."""


def similarities(trace: Trace) -> list[float] | None:
    """The caller's scores, if every passage has one and they are similarities."""
    scores = [passage.score for passage in trace.passages if passage.score is not None]
    if not scores or len(scores) < len(trace.passages):
        return None
    if trace.score_kind:
        return scores if trace.score_kind == "similarity" else None
    descending = all(first >= second for first, second in pairwise([1, *scores, 0]))
    return scores if descending and scores[0] > _LEAST_TOP_SIMILARITY else None


def shape(scores: Sequence[float]) -> Readings:
    """Scores at or under zero count as next to nothing, since a share cannot be negative."""
    if len(scores) < 2:
        return dict.fromkeys(SHAPE, Missing("fewer than two passages"))
    ranked = sorted(scores, reverse=True)
    top = max(ranked[0], _LEAST_SCORE)
    weights = [max(max(score, _LEAST_SCORE) / top, 1e-12) for score in ranked]
    total = sum(weights)
    entropy = -sum(weight / total * math.log(weight / total) for weight in weights)
    decay: float | Missing = Missing("fewer than three passages")
    if len(ranked) >= 3:
        decay = -statistics.linear_regression(range(len(ranked)), [math.log(w) for w in weights]).slope
    return {
        "score_entropy": entropy,
        "normalized_entropy": entropy / math.log(len(ranked)),
        "score_gap": ranked[0] - ranked[1],
        "decay_rate": decay,
        "tail_mass": sum(weights[2:]) / total,
    }
