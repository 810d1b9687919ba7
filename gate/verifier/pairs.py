"""What the entailment model is asked about a claim, and when it need not be asked."""

import re

from gate.verifier.features import Reading
from gate.verifier.index import EvidenceIndex

Pair = tuple[str, str]

# The premise grows around the chosen sentences up to this many words. Time grows with it.
_PREMISE_WORDS = 55
_MOST_PREMISE_WORDS = 110
_SHORT_ITEM = 6
# Such a lead-in announces a list, where "The kit contains:" is the first half of each item.
_ANNOUNCES = re.compile(
    r"\b(?:here|steps?|follows?|following|how to|instructions|tips|ways)\b", re.IGNORECASE
)
# Signs that familiar words were given another meaning, which only the entailment model can settle.
_TURNS = (
    "negation", "opposites", "duty_shift", "certainty_shift", "exception_dropped", "roles_swapped",
    "names_misplaced", "misbound", "polar", "fragment",
)  # fmt: skip


def open_pair(reading: Reading, log_odds: float, index: EvidenceIndex) -> Pair | None:
    """The premise and hypothesis to ask about, unless the claim is settled without them."""
    return entailment_pair(reading, index) if index.sentences and not is_settled(reading, log_odds) else None


def is_settled(reading: Reading, log_odds: float) -> bool:
    """Whether the cheap checks suffice, given the overlap model's log-odds. No threshold takes part."""
    features = reading.features
    if reading.verbatim or reading.foreign or not reading.claim.keys:
        return True
    if features["values_absent"] or features["references_absent"]:
        # Unsupported in any case. What is left to learn is whether a rival value contradicts it.
        return reading.figures.rival is None and not features["polar"]
    if any(features[name] for name in _TURNS):
        return False
    copied = not features["absent"] and (
        log_odds < -3 or (features["trigrams"] >= 0.4 and not features["absent_nearby"])
    )
    announces = features["lead_in"] and log_odds < -1.5
    return bool(copied or announces or (log_odds > 1.5 and features["absent"] >= 8))


def premise_sentences(reading: Reading, index: EvidenceIndex) -> list[int]:
    """The chosen sentences, what they point back to, then their surroundings; in the passages' order."""
    chosen = list(
        dict.fromkeys(reading.selection.chosen[:1] + reading.figures.holders + reading.selection.chosen)
    ) or [0]
    antecedents = [
        place - 1 for place in chosen if index.sentences[place].points_back and index.inherited(place)
    ]
    near = [other for place in chosen for other in index.neighbours(place)]
    further = [other for place in index.neighbours(chosen[0]) for other in index.neighbours(place)]
    # A sentence parallel to the best one is about something else, and draws false contradictions.
    best = index.sentences[chosen[0]]
    around = [place for place in near + further if not index.sentences[place].parallels(best)]
    taken: set[int] = set()
    length = 0
    for places, most in ((chosen + antecedents, _MOST_PREMISE_WORDS), (around, _PREMISE_WORDS)):
        for place in places:
            more = len(index.sentences[place].words)
            # A table's header line is already part of each of its rows.
            is_header = index.sentences[place].statement.startswith("|")
            if place not in taken and (not taken or (length + more <= most and not is_header)):
                taken.add(place)
                length += more
    return sorted(taken)


def entailment_pair(reading: Reading, index: EvidenceIndex) -> Pair:
    """The premise and the hypothesis. The query may complete a hypothesis, but is never in the premise."""
    premise = " ".join(
        _as_sentence(index.sentences[place].statement) for place in premise_sentences(reading, index)
    )
    said, span = reading.claim.statement, reading.span
    # Values were already compared exactly. In the passages' own spelling they do not distract the model.
    for ours, theirs in reading.figures.spellings:
        said = re.sub(
            rf"(?<![\w.,]){re.escape(ours)}(?!\w)",
            theirs.replace("\\", ""),
            said,
            count=1,
            flags=re.IGNORECASE,
        )
    incomplete = span.form in ("item", "row") and reading.features["words"] <= _SHORT_ITEM
    completes = incomplete and span.context.endswith(":") and not _ANNOUNCES.search(span.context)
    if span.context and (span.form == "fragment" or completes):
        said = f"{span.context} {said}"
    return premise, _as_sentence(said)


def _as_sentence(text: str) -> str:
    text = text.rstrip(",;: ")
    return text[:1].upper() + text[1:] + ("." if text[-1:].isalnum() else "")
