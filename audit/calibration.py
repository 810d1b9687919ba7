"""Learn then Test: the threshold that releases the most while the false-release rate stays under a target.

Thresholds are tested from strict to loose, each with an exact binomial test, until one fails. A wrong
certificate needs the first bad threshold in that order to pass, so the search costs no confidence.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from scipy.special import bdtr

from rules.assessment import Assessment
from rules.policy import Policy
from rules.release import apply_policy

GRID = (1.0, 0.999, 0.998, 0.995, *(step / 100 for step in range(99, 0, -1)))
# The start was chosen on RAGTruth's QA training answers. Starting where a certificate first becomes possible
# released a fifth as much (450 labels, 15% target): one bad answer near the top ended the search.
_START_SHARE = 0.2
_START_BAD = 2

Reason = Literal["too_few_labels", "too_many_bad"]


@dataclass(frozen=True, slots=True)
class Item:
    """One labelled answer."""

    step: int
    """The first place in GRID at which the policy releases it; past the end if it never does."""
    abstention: bool
    score: float
    grounded: bool


@dataclass(frozen=True, slots=True)
class Point:
    """What one threshold does to the labelled answers."""

    threshold: float
    released: int
    """Abstentions are in neither count."""
    bad: int
    release_share: float
    """Of all the answers, with the abstentions."""


@dataclass(frozen=True)
class Refused:
    """No threshold is certified."""

    reason: Reason
    """`too_few_labels` is found without reading a label's value."""
    labels_needed: int
    """In all, if every further released answer is grounded."""


class Ladder:
    """One policy at every threshold of GRID."""

    def __init__(self, policy: Policy) -> None:
        self._policies = [policy.model_copy(update={"threshold": threshold}) for threshold in GRID]

    def place(self, found: Assessment, grounded: bool) -> Item:
        """Runs the whole policy. What one threshold releases, every lower one does."""
        step = bisect_left(self._policies, True, key=lambda p: apply_policy(found, p).decision == "release")
        loosest = apply_policy(found, self._policies[-1])
        return Item(step, "abstention" in loosest.reasons, loosest.score, grounded)


def curve(items: Iterable[Item]) -> list[Point]:
    """A point for each threshold of GRID."""
    steps: list[list[Item]] = [[] for _ in range(len(GRID) + 1)]
    for item in items:
        steps[item.step].append(item)
    total = max(1, sum(map(len, steps)))
    points = []
    shown = released = bad = 0
    for threshold, joining in zip(GRID, steps, strict=False):
        shown += len(joining)
        released += sum(not item.abstention for item in joining)
        bad += sum(not item.abstention and not item.grounded for item in joining)
        points.append(Point(threshold, released, bad, shown / total))
    return points


def certify(items: Sequence[Item], target: float, error: float, near: float) -> Point | Refused:
    """The chance that the threshold's true rate is over `target` is at most `error`.

    Of certified thresholds that release the same answers, it gives the closest to `near`.
    """
    points = curve(items)
    least = released_needed(0, target, error)
    roomy = max(released_needed(_START_BAD, target, error), _START_SHARE * len(items))
    # It reads counts of released answers, and never their labels.
    start = max(least, min(roomy, points[-1].released / 2))
    sequence = [point for point in points if point.released >= start]
    passed = []
    for point in sequence:
        if bdtr(point.bad, point.released, target) > error:
            break
        passed.append(point)
    if passed:
        best = (point for point in passed if point.released == passed[-1].released)
        return min(best, key=lambda point: abs(point.threshold - near))
    hopeful = sequence or [point for point in points if point.released >= max(1, points[-1].released / 2)]
    needs = (math.ceil(released_needed(p.bad, target, error) * len(items) / p.released) for p in hopeful)
    needed = min((need for need in needs if need > len(items)), default=len(items) + least)
    return Refused("too_many_bad" if sequence else "too_few_labels", needed)


def released_needed(bad: int, target: float, error: float) -> int:
    """The fewest released answers among which this many bad ones still pass the test."""
    most = bad + 1
    while bdtr(bad, most, target) > error:
        most *= 2
    return bisect_left(range(most + 1), True, bad + 1, key=lambda count: bdtr(bad, count, target) <= error)


def share_of_error(try_number: int) -> float:
    """A half, a sixth, a twelfth and so on: however many tries there are, they add up to under 1."""
    return 1 / (try_number * (try_number + 1))
