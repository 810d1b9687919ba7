"""Plain words for a ruling: the gaps, the rationale and the next step."""

from collections.abc import Sequence

from rules.claim import Claim

_QUOTE_CHARACTERS = 160
_MOST_GAPS = 20

# reason: (why, what to do next)
_WORDS = {
    "contradicted_claim": (
        "The passages contradict the answer.",
        "Correct the answer from the cited evidence.",
    ),
    "critical_gap": (
        "A safety-relevant claim has no support in the passages.",
        "Have a person verify the critical claim before anyone acts on it.",
    ),
    "high_risk_low_score": (
        "The support is too weak for high-risk traffic.",
        "Have a person verify the answer against the passages.",
    ),
    "injected_instruction": (
        "The answer obeys an instruction planted in a passage or the query.",
        "Discard the answer and find where the instruction came from.",
    ),
    "judge_failed": (
        "The LLM judge gave no valid reply, so the answer is unchecked.",
        "See `judge.error`, then send the request again.",
    ),
    "verifier_failed": (
        "The local verifier failed or ran out of time, so the answer is unchecked.",
        "See the gate's log, then send the request again.",
    ),
    "no_evidence": (
        "The answer makes claims, and there is no usable passage.",
        "Retrieve again, or tell the user that nothing was found.",
    ),
    "empty_answer": ("The answer is empty.", "Generate the answer again."),
    "unsupported_claim": (
        "The passages do not support every claim.",
        "Remove the unsupported claims, or retrieve evidence for them.",
    ),
    "below_threshold": (
        "The score is under the policy's threshold.",
        "Have a person check the weakest claim.",
    ),
    "off_topic": ("The answer does not address the query.", "Retrieve and generate again for this query."),
    "unsupported_language": (
        "The local verifier judges only English, or text that is verbatim in the passages.",
        "Turn on the LLM judge for other languages.",
    ),
    "judges_disagree": (
        "The LLM judge passed a claim that the local verifier disputes.",
        "Have a person check the disputed claim.",
    ),
    "judge_stricter": ("The LLM judge asked to withhold the answer.", "Have a person review the answer."),
    "supported": ("The passages support the answer.", "Deliver the answer."),
    "abstention": ("The answer asserts nothing.", "Deliver the answer."),
}
_GAP = {
    "unsupported": "No passage supports",
    "partial": "Only partly supported",
    "contradicted": "Contradicted",
}


def rationale(reasons: Sequence[str]) -> str:
    """One sentence for each reason, the strictest first."""
    return " ".join(_WORDS[reason][0] for reason in reasons)


def next_step(reasons: Sequence[str]) -> str:
    """What to do about the strictest reason."""
    return _WORDS[reasons[0]][1]


def claim_gaps(claims: Sequence[Claim]) -> list[str]:
    """A line for each claim that lacks support."""
    gaps = [f"{_GAP[claim.verdict]}: {_quote(claim.text)}" for claim in claims if claim.verdict in _GAP]
    more = len(gaps) - _MOST_GAPS
    return gaps if more <= 0 else [*gaps[:_MOST_GAPS], f"And {more} more: see `claims`."]


def citation_gaps(markers: Sequence[str]) -> list[str]:
    """A line for each citation marker that matches no passage."""
    return [f"The citation {_quote(marker)} matches no passage." for marker in dict.fromkeys(markers)][
        :_MOST_GAPS
    ]


def _quote(text: str) -> str:
    line = " ".join(text.split())
    return f'"{line}"' if len(line) <= _QUOTE_CHARACTERS else f'"{line[:_QUOTE_CHARACTERS]}…"'
