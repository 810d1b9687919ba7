"""How the claims stand to their evidence: supported, too sure, too shy, or cut off."""

import re
from collections.abc import Sequence

from gate.case import Case
from gate.forensics.scores import Readings
from gate.text.words import content_stems
from rules.claim import Claim

STANCE = ("faithfulness_score", "overconfident_fraction", "underconfident_fraction", "cut_evidence_fraction")

# Only words of doubt. "May" the month, "you may return it", "about" and "according to" express none.
_HEDGE = re.compile(
    r"\b(?:might|perhaps|maybe|possibly|probably|presumably|apparently|conceivably|arguably|supposedly"
    r"|(?:un)?likely|unclear|uncertain|unsure|not (?:\w+ )?(?:sure|certain)|i (?:think|believe|guess|suspect)"
    r"|(?:seems?|appears?) (?:to|that|like)|it(?: is|'s) possible that|could be|as far as i"
    r"|(?<!you )(?<!in )(?<!of )(?-i:may) (?:well|be|have|not))\b",
    re.IGNORECASE,
)
_QUALIFIED = re.compile(
    r"\b(?:(?-i:may)|could|can|suggest\w*|possib\w+|potential\w*|estimat\w+)\b", re.IGNORECASE
)
# Of the shorter one's words, for a claim to count as the rest of a cut sentence.
_SHARED = 0.3
_FULL_STOP = re.compile(r"[.!?][\"”')\]]?(?:\s|$)")
_RUNNING_ON = re.compile(r"(?:\w+\W+){2}[\w,;-]+$")


def is_hedged(text: str) -> bool:
    """Whether the writer doubts what they say."""
    return bool(_HEDGE.search(text))


def stance(claims: Sequence[Claim], case: Case) -> Readings:
    """Shares of the claims that assert something. There must be one."""
    said = [
        (claim, _hedged(claim, before))
        for before, claim in zip([None, *claims], claims, strict=False)
        if claim.verdict != "no_claim"
    ]
    lacking = [claim for claim, _ in said if claim.verdict in ("partial", "unsupported")]
    stumps = _stumps(case) if lacking else []
    counts = (
        sum(claim.verdict == "supported" for claim, _ in said),
        sum(claim.verdict != "supported" and not hedged for claim, hedged in said),
        sum(hedged and _plainly_supported(claim) for claim, hedged in said),
        sum(_continues(claim, stumps) for claim in lacking),
    )
    return {name: count / len(said) for name, count in zip(STANCE, counts, strict=True)}


def _hedged(claim: Claim, before: Claim | None) -> bool:
    """In "I am not sure, but it is free", the doubt is a clause of its own."""
    lead_in = before.text if before and before.verdict == "no_claim" and before.text.endswith(",") else ""
    return is_hedged(f"{lead_in} {claim.text}")


def _plainly_supported(claim: Claim) -> bool:
    if claim.verdict != "supported" or not claim.evidence:
        return False
    source = claim.evidence[0].text
    return not is_hedged(source) and not _QUALIFIED.search(source)


def _stumps(case: Case) -> list[set[str]]:
    """The words of each sentence that its passage's end interrupts."""
    # Where nothing has a full stop, as in titles and table rows, a missing one means nothing.
    if not any(_FULL_STOP.search(passage.text) for passage in case.trace.passages):
        return []
    last = {sentence.passage_id: sentence.text for sentence in case.sentences}
    return [set(content_stems(text)) for text in last.values() if _RUNNING_ON.search(text[-80:])]


def _continues(claim: Claim, stumps: list[set[str]]) -> bool:
    """Whether the claim starts out like one of them."""
    words = set(content_stems(claim.text)) if stumps else set()
    return any(len(words & stump) >= max(2, _SHARED * min(len(stump), len(words))) for stump in stumps)
