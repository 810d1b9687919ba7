"""Whether the passages hold what was asked and, if not, whether they are on its topic."""

from rules.assessment import Assessment
from rules.diagnosis.signals import Forensics, MismatchType, QueryFit
from rules.diagnosis.vocabulary import Standing

OFF_TOPIC, ON_TOPIC = 0.25, 0.3
_FAITHFUL = 0.34
_COVERED = 0.8
_BARELY_COVERED = 0.5


def answerable(signals: Forensics, standing: Standing, found: Assessment) -> bool | None:
    """The LLM judge's word if there is one; else an estimate, or None where nothing tells."""
    if not found.has_evidence:
        return False
    if found.judge:
        return found.judge.answerable
    if "supported" in standing.reasons:
        return True
    if signals.query_coverage is None or "unsupported_language" in standing.reasons:
        return None
    if not found.off_topic and (signals.faithfulness_score or 0) >= _FAITHFUL:
        return True
    if signals.best_relevance is not None and signals.best_relevance < OFF_TOPIC:
        return False
    # To contradict the answer, a passage has to speak of the same thing.
    if "contradicted_claim" in standing.reasons or signals.query_coverage >= _COVERED:
        return True
    if signals.faithfulness_score is None or "injected_instruction" in standing.reasons:
        # The answer is no witness, and shared words alone decide only the plain cases.
        return False if signals.query_coverage < _BARELY_COVERED else None
    return False


def query_fit(signals: Forensics, standing: Standing, found: Assessment) -> QueryFit:
    """`signals.answerable` must be set."""
    failed = standing.withheld or "abstention" in standing.reasons
    # With no subject there was nothing to look for ("Thanks!").
    searched = signals.query_coverage is not None
    if not failed or not searched or signals.answerable is not False:
        return QueryFit()
    kind = _mismatch(signals.best_relevance) if found.has_evidence else "coverage_gap"
    # A passage that breaks off at the answer was the right one to retrieve.
    if signals.cut_evidence_fraction and kind != "coverage_gap":
        return QueryFit()
    return QueryFit(triggered=True, mismatch_type=kind)


def _mismatch(relevance: float | None) -> MismatchType:
    if relevance is None or OFF_TOPIC <= relevance < ON_TOPIC:
        return "ambiguous"
    return "coverage_gap" if relevance < OFF_TOPIC else "query_mismatch"
