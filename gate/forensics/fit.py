"""Whether the passages hold what was asked and, if not, whether they are on its topic."""

from gate.case import Case
from gate.forensics.context import subject_of
from gate.forensics.embedder import asked
from gate.text.words import content_stems
from rules.assessment import Assessment
from rules.diagnosis.signals import Forensics, MismatchType, QueryFit
from rules.diagnosis.vocabulary import Standing

# Chosen on RAGBench dev rows with `bench.diagnosis`. Of 84 sets of off-topic passages, the best passage was
# under the first cosine in 82 and under the second in all; of 84 on-topic sets with no answer, in 0 and 1.
OFF_TOPIC, ON_TOPIC = 0.25, 0.3
# Among failed answers, 72 of 79 with one invented sentence reach this, and 4 of 72 whose source was removed.
_FAITHFUL = 0.34
_BARELY_COVERED = 0.5


def answerable(case: Case, signals: Forensics, standing: Standing, found: Assessment) -> bool | None:
    """The LLM judge's word if there is one; else an estimate, or None where nothing tells."""
    if not found.has_evidence:
        return False
    if found.judge:
        return found.judge.answerable
    if "supported" in standing.reasons:
        return True
    if signals.query_coverage is None or "unsupported_language" in standing.reasons:
        return None
    if signals.best_relevance is not None and signals.best_relevance < OFF_TOPIC:
        return False
    if not found.off_topic and (signals.faithfulness_score or 0) >= _FAITHFUL:
        return True
    # To contradict the answer, a passage has to speak of the same thing.
    if "contradicted_claim" in standing.reasons or (signals.query_coverage == 1 and _spoken_to(case)):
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


def _spoken_to(case: Case) -> bool:
    """One sentence names all that the query does, and says more: it is no title, question or lead-in."""
    subject = subject_of(asked(case))
    told = (
        text
        for text in case.statements
        if not text.endswith(("?", ":")) and (text.endswith(".") or ":" in text)
    )
    return any(subject < set(content_stems(text)) for text in told)


def _mismatch(relevance: float | None) -> MismatchType:
    if relevance is None or OFF_TOPIC <= relevance < ON_TOPIC:
        return "ambiguous"
    return "coverage_gap" if relevance < OFF_TOPIC else "query_mismatch"
