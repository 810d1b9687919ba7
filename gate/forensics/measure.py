"""All the signals of one trace."""

import math
from collections.abc import Sequence

from gate.case import Case
from gate.forensics.context import context
from gate.forensics.embedder import Embedded, asked
from gate.forensics.fit import answerable, query_fit
from gate.forensics.geometry import GEOMETRY, geometry, relevance
from gate.forensics.scores import SHAPE, Missing, Readings, shape, similarities
from gate.forensics.stance import STANCE, stance
from rules.assessment import Assessment
from rules.claim import Claim
from rules.diagnosis.signals import Forensics
from rules.diagnosis.vocabulary import Standing


def measure(
    case: Case, claims: Sequence[Claim], standing: Standing, found: Assessment, vectors: Embedded | str
) -> Forensics:
    """In place of `vectors` may stand the reason why there are none."""
    trace = case.trace
    places = [place for place, claim in enumerate(claims) if claim.verdict != "no_claim"]
    checkable = places or Missing("the answer makes no claim")
    readings = context(trace, asked(case))
    if not standing.checked:
        readings |= dict.fromkeys(STANCE, Missing("the answer was not checked"))
    elif isinstance(checkable, Missing):
        readings |= dict.fromkeys(STANCE, checkable)
    else:
        readings |= stance(claims, case)
    if isinstance(vectors, str):
        readings |= dict.fromkeys(GEOMETRY, Missing(vectors))
    else:
        readings |= geometry(vectors, checkable)

    given = similarities(trace)
    scores = given or ([] if isinstance(vectors, str) else relevance(vectors))
    readings["lowest_score"] = min(given) if given else Missing("the caller gave no similarity scores")
    readings |= (
        shape(scores) if scores else dict.fromkeys((*SHAPE, "score_source"), readings["best_relevance"])
    )
    source = {"score_source": "caller" if given else "embeddings"} if scores else {}

    values, unavailable = _sorted_out(readings)
    signals = Forensics.model_validate(values | source)
    holds_answer = answerable(case, signals, standing, found)
    if holds_answer is None:
        unavailable["answerable"] = "neither the query nor the answer tells"
    signals = signals.model_copy(update={"answerable": holds_answer, "unavailable": unavailable})
    return signals.model_copy(update={"query_fit": query_fit(signals, standing, found)})


def _sorted_out(readings: Readings) -> tuple[dict[str, object], dict[str, str]]:
    values: dict[str, object] = {}
    unavailable = {}
    for name, value in readings.items():
        if isinstance(value, Missing):
            unavailable[name] = str(value)
        elif math.isfinite(value):
            # Adding 0 turns -0.0 into 0.0.
            values[name] = round(value, 4) + 0
        else:
            unavailable[name] = "the scores are too large"
    return values, unavailable
