"""Known ways for generation to go wrong. `prompt_change_unmeasured` shows only across traffic."""

from collections.abc import Iterator

from rules.diagnosis.fixes import FIXES
from rules.diagnosis.signals import Forensics
from rules.diagnosis.vocabulary import Standing, Symptom, SymptomId

# The reply needs room in the window too.
_NEARLY_FULL = 0.95

SYMPTOM_FIXES: dict[str, str] = {
    "empty_context_confident_answer": "relax",
    "retrieval_failure_masquerading": "fix_retrieval",
    "unsupported_confident_claims": "ground",
    "injected_instruction_compliance": "screen",
    "context_overflow_truncation": "budget",
    "prompt_change_unmeasured": "compare_prompts",
}


def symptom(name: SymptomId, evidence: str) -> Symptom:
    """A symptom with its standard intervention."""
    return Symptom(id=name, evidence=evidence, intervention=FIXES[SYMPTOM_FIXES[name]])


def see_symptoms(signals: Forensics, standing: Standing) -> Iterator[Symptom]:
    """The symptoms of one trace."""
    if standing.checked and (grounding := _grounding(signals, standing)):
        yield grounding
    if "injected_instruction" in standing.reasons:
        yield symptom("injected_instruction_compliance", "The answer obeys text in a passage or the query.")
    if (usage := signals.context_usage or 0) >= _NEARLY_FULL:
        yield symptom("context_overflow_truncation", f"The prompt fills {usage:.0%} of the context window.")


def _grounding(signals: Forensics, standing: Standing) -> Symptom | None:
    fit = signals.query_fit
    if "no_evidence" in standing.reasons:
        return symptom("empty_context_confident_answer", "The answer makes claims with no usable passage.")
    if standing.failed_claims and fit.triggered and fit.mismatch_type == "coverage_gap":
        return symptom("empty_context_confident_answer", "The answer makes claims on irrelevant passages.")
    if standing.withheld and signals.answerable is False:
        return symptom("retrieval_failure_masquerading", "The passages do not appear to hold what was asked.")
    if standing.failed_claims and signals.answerable:
        evidence = (
            f"The passages appear to hold the answer. Claims without support: {standing.failed_claims}."
        )
        return symptom("unsupported_confident_claims", evidence)
    return None
