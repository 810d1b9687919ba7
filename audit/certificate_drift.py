"""Whether scores have moved since a threshold was certified: a two-sample Kolmogorov-Smirnov test."""

import math
from bisect import bisect_right
from collections.abc import Sequence

from rules.frozen import Frozen

LEAST_SCORES = 30
# The test is repeated as traffic comes in, so a single look must almost never be wrong.
_FALSE_ALARM = 1e-4
# With many labels even a harmless shift is significant.
_LEAST_DISTANCE = 0.1


class Drift(Frozen):
    """The latest scores against those that were certified on."""

    scores: int
    distance: float
    """The largest change in the share of scores under any one value."""
    limit: float
    drifted: bool
    """`distance` is over `limit`."""


def measure_drift(certified: Sequence[float], latest: Sequence[float]) -> Drift | None:
    """None with too few scores. Tied scores only make it more cautious."""
    if min(len(certified), len(latest)) < LEAST_SCORES:
        return None
    before, after = sorted(certified), sorted(latest)
    distance = max(
        abs(bisect_right(before, score) / len(before) - bisect_right(after, score) / len(after))
        for score in {*before, *after}
    )
    by_chance = math.sqrt(math.log(2 / _FALSE_ALARM) / 2 * (1 / len(before) + 1 / len(after)))
    limit = max(_LEAST_DISTANCE, by_chance)
    return Drift(scores=len(after), distance=distance, limit=limit, drifted=distance > limit)
