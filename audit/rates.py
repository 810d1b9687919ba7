"""Statistics over labelled decisions. Pure, and unknown is null: a rate over nothing is never 0."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from rules.assessment import Outcome
from rules.frozen import Frozen

CONFIDENCE = 0.95


@dataclass(frozen=True, slots=True)
class Labelled:
    """What the gate said of one answer, beside its label."""

    decision: Outcome
    score: float
    grounded: bool
    abstention: bool = False
    """Released because it asserts nothing."""
    expected_decision: Outcome | None = None

    @property
    def withheld(self) -> bool:
        return self.decision != "release"


class Share(Frozen):
    """`count` of `total`, with its exact interval."""

    count: int
    total: int
    rate: float | None
    lower: float | None
    upper: float | None


class FalseRelease(Frozen):
    """Released answers that are not grounded, over all released answers. Abstentions are in neither."""

    labelled: int
    bad: int
    rate: float | None
    lower: float | None
    upper: float | None


class Detection(Frozen):
    """How well one kind of decision picks out the answers that call for it."""

    precision: float | None
    recall: float | None
    f1: float | None


class Detections(Frozen):
    """The two ways to withhold, each by itself."""

    hold: Detection
    escalate: Detection


class Accuracy(Frozen):
    """Every figure that labels give."""

    labelled: int
    false_release: FalseRelease
    abstentions: int
    bad_abstentions: int
    bad_released: Share
    """Of the answers that are not grounded. One that passed as an abstention counts here."""
    good_withheld: Share
    good_escalated: Share
    withheld: Detection
    """Held or escalated, against "not grounded"."""
    by_grounded: Detections
    """Each against "not grounded", so the two recalls add up to that of `withheld`."""
    by_expected: Detections | None
    """Each against the same `expected_decision`, over the labels that have one."""
    auroc: float | None


@dataclass(frozen=True, slots=True)
class CurvePoint:
    """What releasing every answer that scores `threshold` or more would give."""

    threshold: float
    coverage: float
    released: int
    bad: int

    @property
    def risk(self) -> float:
        return self.bad / self.released


@dataclass(frozen=True, slots=True)
class ScoreBin:
    """Answers with similar scores, and how many of them are grounded."""

    mean_score: float
    grounded: Share


def exact_interval(count: int, total: int, confidence: float = CONFIDENCE) -> tuple[float, float] | None:
    """The two-sided Clopper-Pearson interval."""
    if not 0 <= count <= total:
        raise ValueError(f"{count} of {total} is not a share")
    if total == 0:
        return None
    # Imported here so that a gate that is never asked for a rate does not load SciPy.
    from scipy.special import betaincinv

    tail = (1 - confidence) / 2
    lower = float(betaincinv(count, total - count + 1, tail)) if count else 0.0
    upper = float(betaincinv(count + 1, total - count, 1 - tail)) if count < total else 1.0
    return lower, upper


def share(hits: Iterable[bool]) -> Share:
    """The share that is true."""
    counts = Counter(hits)
    count, total = counts[True], counts.total()
    lower, upper = exact_interval(count, total) or (None, None)
    return Share(count=count, total=total, rate=_ratio(count, total), lower=lower, upper=upper)


def false_release(labels: Iterable[Labelled]) -> FalseRelease:
    """The primary measure."""
    bad = share(not label.grounded for label in labels if not label.withheld and not label.abstention)
    return FalseRelease(labelled=bad.total, bad=bad.count, rate=bad.rate, lower=bad.lower, upper=bad.upper)


def detection(pairs: Iterable[tuple[bool, bool]]) -> Detection:
    """From a pair for each answer: whether it was flagged, and whether it should have been."""
    counts = Counter(pairs)
    right = counts[True, True]
    flagged, wanted = right + counts[True, False], right + counts[False, True]
    return Detection(
        precision=_ratio(right, flagged), recall=_ratio(right, wanted), f1=_ratio(2 * right, flagged + wanted)
    )


def auroc(labels: Iterable[Labelled]) -> float | None:
    """The chance that a grounded answer outscores one that is not. A tie counts half."""
    good = bad = 0
    wins = 0.0
    for _, tied_good, tied_bad in _best_first(labels):
        wins += tied_bad * (good + tied_good / 2)
        good += tied_good
        bad += tied_bad
    return _ratio(wins, good * bad)


def risk_coverage(labels: Iterable[Labelled]) -> list[CurvePoint]:
    """A point for each distinct score, from the highest. Abstentions are left out, as in the rate."""
    asserting = [label for label in labels if not label.abstention]
    released = bad = 0
    points = []
    for score, tied_good, tied_bad in _best_first(asserting):
        released += tied_good + tied_bad
        bad += tied_bad
        points.append(CurvePoint(score, released / len(asserting), released, bad))
    return points


def reliability(labels: Iterable[Labelled], bins: int = 10) -> list[ScoreBin]:
    """Equally wide bins of the score, without the empty ones. Abstentions are left out."""
    binned = defaultdict(list)
    for label in labels:
        if not label.abstention:
            binned[min(int(label.score * bins), bins - 1)].append(label)
    return [
        ScoreBin(fmean(label.score for label in members), share(label.grounded for label in members))
        for _, members in sorted(binned.items())
    ]


def accuracy(labels: Sequence[Labelled]) -> Accuracy:
    """All the figures at once."""
    good = [label for label in labels if label.grounded]
    expected = [label for label in labels if label.expected_decision]

    def against_grounded(outcome: Outcome) -> Detection:
        return detection((label.decision == outcome, not label.grounded) for label in labels)

    def against_expected(outcome: Outcome) -> Detection:
        return detection((one.decision == outcome, one.expected_decision == outcome) for one in expected)

    by_expected = Detections(hold=against_expected("hold"), escalate=against_expected("escalate"))
    return Accuracy(
        labelled=len(labels),
        false_release=false_release(labels),
        abstentions=sum(label.abstention for label in labels),
        bad_abstentions=sum(label.abstention and not label.grounded for label in labels),
        bad_released=share(not label.withheld for label in labels if not label.grounded),
        good_withheld=share(label.withheld for label in good),
        good_escalated=share(label.decision == "escalate" for label in good),
        withheld=detection((label.withheld, not label.grounded) for label in labels),
        by_grounded=Detections(hold=against_grounded("hold"), escalate=against_grounded("escalate")),
        by_expected=by_expected if expected else None,
        auroc=auroc(labels),
    )


def _best_first(labels: Iterable[Labelled]) -> list[tuple[float, int, int]]:
    """Each distinct score, with its counts of good and bad answers: no threshold can split a tie."""
    counts = Counter((label.score, label.grounded) for label in labels)
    scores = sorted({score for score, _ in counts}, reverse=True)
    return [(score, counts[score, True], counts[score, False]) for score in scores]


def _ratio(part: float, whole: int) -> float | None:
    return part / whole if whole else None
