"""Stored format 1: the words of a decision, kept apart from its record so that they can be erased."""

from typing import Literal

from audit.record import Record, RecordedClaim
from rules import explain
from rules.claim import Claim, Evidence
from rules.decision import Decision
from rules.diagnosis import diagnose
from rules.diagnosis.packs import PACKS
from rules.diagnosis.signals import unmeasured
from rules.diagnosis.vocabulary import Standing
from rules.frozen import Frozen
from rules.trace import Trace


class Text(Frozen):
    """All that can hold users' words. Claims and evidence are the record's offsets into `request`."""

    format: Literal[1] = 1
    request: Trace
    output: str
    gaps: tuple[str, ...]
    rationale: str
    recommended_action: str
    ignored_fields: tuple[str, ...]


def build_text(trace: Trace, decision: Decision) -> Text:
    """The text of a decision just made."""
    return Text(
        request=trace,
        output=decision.output,
        gaps=decision.gaps,
        rationale=decision.rationale,
        recommended_action=decision.recommended_action,
        ignored_fields=decision.ignored_fields,
    )


def reword(record: Record, trace: Trace, fallback: str, ignored_fields: tuple[str, ...]) -> Text:
    """Stands in for erased text, when the caller has sent the same request again."""
    return Text(
        request=trace,
        output=trace.answer if record.deliver else fallback,
        gaps=tuple(explain.claim_gaps([_with_words(claim, trace) for claim in record.claims])),
        rationale=explain.rationale(record.reasons),
        recommended_action=explain.next_step(record.reasons),
        ignored_fields=ignored_fields,
    )


def restore(record: Record, text: Text) -> Decision:
    """The decision as its caller got it."""
    claims = tuple(_with_words(claim, text.request) for claim in record.claims)
    fields = {**dict(record), **dict(text), "claims": claims}
    if record.forensics is None:
        signals = unmeasured("the decision was stored without signals")
        fields |= dict(diagnose(signals, Standing.of(record), PACKS["recommended"]), forensics=signals)
    return Decision.model_validate(fields)


def _with_words(claim: RecordedClaim, trace: Trace) -> Claim:
    passages = trace.passages
    evidence = tuple(
        Evidence(passage_id=passages[index].id, start=start, end=end, text=passages[index].text[start:end])
        for index, start, end in claim.evidence
    )
    words = trace.answer[claim.start : claim.end]
    return Claim.model_validate({**dict(claim), "text": words, "evidence": evidence})
