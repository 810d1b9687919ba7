"""From a model's log-odds to a finding. The rules here hold whatever a model says."""

import math
from collections.abc import Iterator, Sequence

from gate.verifier.critical import is_critical
from gate.verifier.features import Reading, read_claim
from gate.verifier.index import EvidenceIndex, check_deadline
from gate.verifier.planted import obeys_planted_instruction
from gate.verifier.protocol import LocalReview
from gate.verifier.topic import shares_no_subject
from rules.assessment import LocalReading
from rules.claim import Evidence

VERBATIM_SUPPORT = 0.999
# The most support for a claim with a figure, link or citation that the passages lack; and for a contradicted
# one.
_UNSTATED = 0.49
_CONTRADICTED = 0.3
# Share of a claim's other words that a rival value's sentence must hold.
_CONFLICT = 0.5
_MISBOUND = 0.3


def read_claims(index: EvidenceIndex, deadline: float) -> Iterator[Reading]:
    """A reading for each checkable claim."""
    for span in index.case.claims:
        check_deadline(deadline)
        if span.checkable:
            yield read_claim(span, index)


def figures_conflict(reading: Reading) -> bool:
    """Whether a passage gives another value for the very thing that the claim describes."""
    figures, features = reading.figures, reading.features
    on_subject = figures.rival in reading.selection.chosen[:1] and not features["negation"]
    unique = figures.conflict >= _CONFLICT and features["absent_nearby"] - figures.absent <= 1
    return on_subject and (unique or (figures.misbound >= _MISBOUND and features["absent_share"] == 0))


def finding(reading: Reading, log_odds: float, contradicted: bool, index: EvidenceIndex) -> LocalReading:
    """The finding on one checkable claim, given the log-odds that it is unsupported."""
    foreign = reading.foreign and not reading.verbatim
    contradicted = contradicted and not reading.verbatim and not foreign
    support = VERBATIM_SUPPORT if reading.verbatim else 1 / (1 + math.exp(min(log_odds, 30)))
    if foreign or not index.sentences or _says_nothing_checkable(reading):
        support = 0.0
    elif contradicted:
        support = _capped(support, _CONTRADICTED)
    elif reading.span.dangling_citations or (not reading.verbatim and _unstated(reading)):
        support = _capped(support, _UNSTATED)
    return LocalReading(
        support=round(min(support, VERBATIM_SUPPORT), 4),
        contradicted=contradicted,
        critical=is_critical(reading.claim.text),
        foreign=foreign and bool(index.sentences),
    )


def _capped(support: float, cap: float) -> float:
    """Capped claims keep their order among themselves."""
    return min(support, cap - 0.05 * (1 - support))


def _says_nothing_checkable(reading: Reading) -> bool:
    """ "No." with no question to answer, or bare punctuation."""
    bare = not reading.claim.keys or reading.claim.words == ["yes"]
    return bare and reading.span.form != "lead_in" and not reading.verbatim


def _unstated(reading: Reading) -> bool:
    return bool(reading.figures.absent or reading.figures.absent_reference)


def review(
    index: EvidenceIndex, readings: Sequence[Reading], findings: Sequence[LocalReading]
) -> LocalReview:
    """Lines the findings up with all the claims, those that assert nothing included."""
    case = index.case
    checked = iter(zip(readings, findings, strict=True))
    results: list[LocalReading] = []
    evidence: list[tuple[Evidence, ...]] = []
    for span in case.claims:
        reading, found = next(checked) if span.checkable else (None, LocalReading(support=None))
        results.append(found)
        evidence.append(tuple(case.sentences[place] for place in _cited(reading, found)) if reading else ())
    return LocalReview(
        tuple(results), tuple(evidence), shares_no_subject(readings, index), obeys_planted_instruction(index)
    )


def _cited(reading: Reading, found: LocalReading) -> Sequence[int]:
    if found.contradicted and reading.figures.rival is not None and figures_conflict(reading):
        return [reading.figures.rival]
    chosen = reading.selection.chosen
    return (
        chosen[:1]
        if reading.verbatim or found.contradicted
        else list(dict.fromkeys(chosen + reading.figures.holders))[:4]
    )
