"""How the claims stand to their evidence: supported, too sure, too shy, or cut off."""

import re
from collections.abc import Sequence

from gate.forensics.scores import Readings
from rules.claim import Claim
from rules.trace import Trace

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
_FULL_STOP = re.compile(r"[.!?][\"”')\]]?(?:\s|$)")
_RUNNING_ON = re.compile(r"(?:\w+\W+){2}[\w,;-]+$")


def is_hedged(text: str) -> bool:
    """Whether the writer doubts what they say."""
    return bool(_HEDGE.search(text))


def stance(claims: Sequence[Claim], trace: Trace) -> Readings:
    """Shares of `claims`, which all assert something."""
    texts = {passage.id: passage.text for passage in trace.passages}
    failed = [claim for claim in claims if claim.verdict != "supported"]
    counts = (
        len(claims) - len(failed),
        sum(not is_hedged(claim.text) for claim in failed),
        sum(map(_needlessly_hedged, claims)),
        sum(_cut_off(claim, texts) for claim in failed if claim.verdict != "contradicted"),
    )
    return {name: count / len(claims) for name, count in zip(STANCE, counts, strict=True)}


def _needlessly_hedged(claim: Claim) -> bool:
    if claim.verdict != "supported" or not claim.evidence or not is_hedged(claim.text):
        return False
    source = claim.evidence[0].text
    return not is_hedged(source) and not _QUALIFIED.search(source)


def _cut_off(claim: Claim, texts: dict[str, str]) -> bool:
    """Some of its closest evidence is a sentence that the passage's end interrupts."""
    for found in claim.evidence:
        text = texts[found.passage_id].rstrip()
        if found.end >= len(text) and _RUNNING_ON.search(found.text[-80:]):
            # Where nothing has a full stop, as in titles and table rows, a missing one means nothing.
            return any(_FULL_STOP.search(other) for other in texts.values())
    return False
