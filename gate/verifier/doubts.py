"""Claims that word overlap cannot vouch for, however well they score.

The overlap model is fitted on answers whose faults are mostly whole invented sentences. These faults are
small and rare there, so it underrates them. `standard` leaves most of them to the entailment model.
"""

import math
import re
from collections.abc import Callable

from gate.claims.refusals import opens_with_refusal
from gate.verifier.features import Reading
from gate.verifier.index import EvidenceIndex

_GIVES_A_REASON = re.compile(r"^(?:since|because|given|as|now that|after|although)\b|\bthe reason\b")


def repeats_premise(reading: Reading, index: EvidenceIndex) -> bool:
    """The claim takes from the query something that no passage says, and states it as known."""
    if not reading.features["absent_from_query"] or reading.span.form == "polar":
        return False
    presupposed = "why" in index.query.words or _GIVES_A_REASON.search(reading.claim.text)
    return bool(presupposed) or (reading.claim.keys <= index.query.keys and reading.span.form != "lead_in")


def rides_on_refusal(reading: Reading) -> bool:
    """It opens as a refusal, which the models have learnt is harmless, and goes on to say something new."""
    features = reading.features
    new = features["absent"] >= 2 and features["absent_share"] >= 0.5 and not features["about_sources"]
    return new and opens_with_refusal(reading.span.statement)


# Each is narrow, since a doubt about a grounded claim costs as much as a fault that it catches gains.
_DOUBTS: dict[str, Callable[[dict[str, float]], object]] = {
    "mostly new words": lambda f: (
        f["absent_share"] >= 0.5
        and f["absent"] >= min(3, f["words"])
        and not f["bigrams"]
        and not f["about_sources"]
    ),
    "nothing new but a name": lambda f: 0 < f["absent"] == f["names_absent"],
    "the same words, negated": lambda f: f["negation"] and f["best_cover"] > 0.99 and f["best_used"] >= 0.7,
    "the same words, with an opposite": lambda f: (
        f["opposites"] and f["absent_nearby"] <= 1 and f["best_used"] >= 0.6
    ),
    "a value that belongs elsewhere": lambda f: f["misbound"] >= 0.3 and not f["absent"],
    "a yes or no that the evidence does not spell out": lambda f: (
        f["polar"] and (f["absent_nearby"] or f["negation"])
    ),
}


def with_doubts(log_odds: float, reading: Reading, index: EvidenceIndex) -> float:
    """The log-odds that `fast` uses."""
    doubted = reading.span.form != "lead_in" and any(doubt(reading.features) for doubt in _DOUBTS.values())
    return _doubtful(log_odds) if doubted else with_shared_doubts(log_odds, reading, index)


def with_shared_doubts(log_odds: float, reading: Reading, index: EvidenceIndex) -> float:
    """The doubts that `standard` shares: the entailment model misses these too."""
    doubted = (
        reading.features["roles_swapped"] or repeats_premise(reading, index) or rides_on_refusal(reading)
    )
    return _doubtful(log_odds) if doubted else log_odds


def _doubtful(log_odds: float) -> float:
    """A support of at most 0.67. Doubtful claims keep their order among themselves."""
    return max(log_odds, -0.7 + 0.1 / (1 + math.exp(-log_odds)))
