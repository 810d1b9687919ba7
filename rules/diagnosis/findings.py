"""Faults of the retrieved context, and the graph that ranks them as causes."""

from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import TopologicalSorter

from rules.diagnosis.packs import Pack
from rules.diagnosis.signals import Forensics
from rules.diagnosis.vocabulary import Cause, Level, Observation, Severity

# A value this close to its threshold, as a share of it, is borderline.
_MARGIN = 0.05


def _cause(name: str, label: str, severity: Severity, risk: Level, description: str) -> Cause:
    return Cause(id=name, label=label, description=description, severity=severity, hallucination_risk=risk)


# By priority, each with its own weight and its fix.
_KINDS = (
    (
        _cause(
            "low-retrieval-score",
            "Low retrieval score",
            "error",
            "high",
            "A weakly matching passage is likely to have reached the generator.",
        ),
        1.0,
        "filter",
    ),
    (
        _cause(
            "context-overload",
            "Context overload",
            "warning",
            "medium",
            "The prompt is likely too full for the model to use all of it.",
        ),
        0.6,
        "budget",
    ),
    (
        _cause(
            "duplicate-chunks",
            "Duplicate chunks",
            "warning",
            "medium",
            "Repeated text is likely to be crowding out other evidence.",
        ),
        0.5,
        "deduplicate",
    ),
    (
        _cause(
            "oversized-chunk",
            "Oversized chunk",
            "warning",
            "low",
            "A long passage is likely to mix subjects and bury the useful part.",
        ),
        0.3,
        "smaller_chunks",
    ),
)
CAUSES = {cause.id: cause for cause, _, _ in _KINDS}
FINDING_FIXES = {cause.id: fix for cause, _, fix in _KINDS}
_WEIGHTS = {cause.id: weight for cause, weight, _ in _KINDS}

# cause: {effect: the share of the effect's weight that the cause gains when both are found}
_EFFECTS: dict[str, dict[str, float]] = {
    "duplicate-chunks": {"context-overload": 0.5},
    "oversized-chunk": {"context-overload": 0.4, "low-retrieval-score": 0.3},
}
_EFFECTS_FIRST = tuple(TopologicalSorter({name: _EFFECTS.get(name, {}) for name in CAUSES}).static_order())


@dataclass(frozen=True)
class Finding:
    """One fault that was seen."""

    id: str
    message: str
    borderline: bool

    @property
    def observation(self) -> Observation:
        """As the caller sees it."""
        return Observation(rule=self.id, severity=CAUSES[self.id].severity, message=self.message)


def find(signals: Forensics, pack: Pack) -> list[Finding]:
    """The findings, the likeliest cause first."""
    found = {
        name: Finding(name, message.format(value, limit), abs(value - limit) < _MARGIN * limit)
        for name, value, limit, message in _breaches(signals, pack)
    }
    weight: dict[str, float] = {}
    for name in filter(found.__contains__, _EFFECTS_FIRST):
        explained = (share * weight.get(effect, 0) for effect, share in _EFFECTS.get(name, {}).items())
        weight[name] = _WEIGHTS[name] + sum(explained)
    return sorted(found.values(), key=lambda finding: -weight[finding.id])


def confidence(findings: list[Finding], signals: Forensics) -> Level:
    """How far the findings, or their absence, can be trusted."""
    if not findings:
        return "low" if signals.lowest_score is None else "high"
    names = {finding.id for finding in findings}
    clear = [CAUSES[finding.id].severity for finding in findings if not finding.borderline]
    if "error" in clear or any(names & _EFFECTS.get(name, {}).keys() for name in names):
        return "high"
    return "medium" if clear else "low"


def _breaches(signals: Forensics, pack: Pack) -> Iterator[tuple[str, float, float, str]]:
    if (score := signals.lowest_score) is not None and score < pack.min_score:
        yield "low-retrieval-score", score, pack.min_score, "A passage scored {:g}, under {:g}."
    if (usage := signals.context_usage) is not None:
        if usage > pack.most_context_usage:
            words = "The prompt fills {:.1%} of the context window, over {:.0%}."
            yield "context-overload", usage, pack.most_context_usage, words
    elif (count := signals.passage_count or 0) > pack.most_passages:
        yield "context-overload", count, pack.most_passages, "There are {} passages, over {}."
    if (overlap := signals.duplicate_overlap or 0) >= pack.duplicate_overlap:
        words = "Two passages share {:.0%} of their words, at or over {:.0%}."
        yield "duplicate-chunks", overlap, pack.duplicate_overlap, words
    if (length := signals.longest_passage or 0) > pack.longest_passage:
        yield "oversized-chunk", length, pack.longest_passage, "A passage has {:,} characters, over {:,}."
