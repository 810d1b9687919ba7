"""One calibration, from labelled assessments or from the stored audit sample, and its certificate."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import partial

from audit.calibration import Item, Ladder, Point, Reason, Refused, certify, share_of_error
from audit.certificates import Certificates, StoredCertificate
from audit.sample import Sample
from audit.sample_tally import MOST_SCORES
from audit.stats import Statistics
from audit.stats_model import Scope
from rules.fingerprint import fingerprint
from rules.frozen import Frozen
from rules.policy import Policy


@dataclass(frozen=True)
class Aim:
    """What is to be certified."""

    name: str
    policy: Policy
    scorer_version: str
    target: float
    confidence: float


class Calibration(Frozen):
    """A certified threshold, or why there is none."""

    certified: bool
    threshold: float | None = None
    release_share: float | None = None
    """Of the labelled answers, with the abstentions."""
    labels: int
    """With the skipped answers."""
    labels_needed: int | None = None
    reason: Reason | None = None
    released: int | None = None
    """Labelled answers that the threshold releases, without the abstentions."""
    bad: int | None = None
    skipped: int
    """Counted as bad."""
    policy: str
    scorer_version: str
    target: float
    confidence: float
    error_budget: float
    """The part of `1 - confidence` that this try may use."""
    try_number: int | None = None
    """Among the tries on these stored labels. Null for a file, as are the rest."""
    unlabelled: int | None = None
    thinned_out: int | None = None
    other_scorer: int | None = None
    """Labels that were left out because another scorer made their scores."""


def calibrate(items: Sequence[Item], skipped: int, aim: Aim, share: float = 1.0) -> Calibration:
    """`share` is this try's part of the error budget."""
    error = (1 - aim.confidence) * share
    found = certify(items, aim.target, error, aim.policy.threshold)
    return Calibration(
        certified=isinstance(found, Point),
        labels=len(items),
        skipped=skipped,
        policy=aim.name,
        scorer_version=aim.scorer_version,
        target=aim.target,
        confidence=aim.confidence,
        error_budget=float(f"{error:.6g}"),
        **asdict(found),
    )


async def calibrate_stored(sample: Sample, aim: Aim, since: datetime | None) -> Calibration:
    """On the labelled sample of one policy and scorer. It notes the try, and stores any certificate."""
    scope = Scope(policy=aim.name, scorer_version=aim.scorer_version, since=since)
    chosen, any_scorer = await Statistics(sample).select([scope, Scope(policy=aim.name, since=since)])
    marks = {mark.decision_id: mark for mark in chosen.thinned}
    ladder = Ladder(aim.policy)
    items = [
        ladder.place(record.assessment, bool(marks[record.id].grounded))
        async for record in sample.records(list(marks))
    ]
    skipped = sum(mark.grounded is None for mark in marks.values())
    # The threshold in force is not a part of the try, so that applying a certificate does not make a new one.
    values = sorted((decision_id, bool(mark.grounded)) for decision_id, mark in marks.items())
    name = fingerprint(aim.target, aim.confidence, aim.policy.risk_level, aim.policy.on_judge_failure, values)
    times = [mark.decided_at for mark in marks.values()]
    certificates = Certificates(sample)
    number_try = partial(certificates.number_try, aim.name, aim.scorer_version, name, times)

    number = await number_try(spend=False)
    found = calibrate(items, skipped, aim, share_of_error(number))
    # With too few labels nothing was tested, so nothing is spent.
    if found.reason != "too_few_labels":
        number = await number_try(spend=True)
        found = calibrate(items, skipped, aim, share_of_error(number))
    if found.certified:
        await certificates.save(certificate_of(found, items, aim))
    elif found.reason == "too_many_bad":
        # More labels would make it another try, with less of the budget.
        later = certify(items, aim.target, (1 - aim.confidence) * share_of_error(number + 1), 0)
        if isinstance(later, Refused):
            found = found.model_copy(update={"labels_needed": later.labels_needed})
    drawn = sum(mark.sampled for mark in chosen.marks)
    return found.model_copy(
        update={
            "try_number": number,
            "unlabelled": chosen.unlabelled,
            "thinned_out": drawn - len(marks),
            "other_scorer": sum(mark.sampled for mark in any_scorer.marks) - drawn,
        }
    )


def certificate_of(found: Calibration, items: Sequence[Item], aim: Aim) -> StoredCertificate:
    """Of a calibration that certified a threshold."""
    scores = sorted(item.score for item in items)
    kept = min(len(scores), MOST_SCORES)
    return StoredCertificate.model_validate(
        {
            **dict(found),
            "created_at": datetime.now(UTC),
            "risk_level": aim.policy.risk_level,
            "on_judge_failure": aim.policy.on_judge_failure,
            "scores": [scores[int((place + 0.5) * len(scores) / kept)] for place in range(kept)],
        }
    )
