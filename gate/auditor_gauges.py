"""The statistics and certificates as metrics. What is unknown has no series."""

import asyncio
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from operator import attrgetter

from prometheus_client import Metric

from audit.certificates import CertificateStatus
from audit.stats_model import Figures, Scope
from gate.auditor import Auditor
from gate.gauges import gauge
from gate.metrics import Metrics

# Of each running policy. It bounds the series, since every change of a setting makes a version.
_MOST_VERSIONS = 5
_LABELS = ("policy", "mode", "policy_version")
_FIGURES = (
    (
        "false_release_rate",
        "Labelled released answers that are not grounded, as a share.",
        "false_release.rate",
    ),
    ("false_release_rate_lower", "The lower end of its exact 95% interval.", "false_release.lower"),
    ("false_release_rate_upper", "The upper end of its exact 95% interval.", "false_release.upper"),
    ("false_release_labelled", "Labelled released answers behind the rate.", "false_release.labelled"),
    ("bad_released_rate", "The share of labelled bad answers that were released.", "bad_released.rate"),
    ("good_withheld_rate", "The share of labelled good answers that were withheld.", "good_withheld.rate"),
    ("labelled_abstentions", "Labelled abstentions, which are not in the false-release rate.", "abstentions"),
)
_CERTIFICATES: tuple[tuple[str, str, Callable[[CertificateStatus], float | None]], ...] = (
    ("certificate_void", "1 if the scorer has changed since the certificate.", lambda s: s.void),
    ("certificate_applied", "1 if the policy runs as it was certified.", lambda s: s.applied),
    ("certificate_threshold", "The certified threshold.", lambda s: s.certificate.threshold),
    ("certificate_target", "The certified bound on the false-release rate.", lambda s: s.certificate.target),
    (
        "score_drift",
        "1 if scores have moved since the certificate.",
        lambda s: s.drift.drifted if s.drift else None,
    ),
    ("score_drift_distance", "By how much, from 0 to 1.", lambda s: s.drift.distance if s.drift else None),
)


def add_auditor_gauges(metrics: Metrics, auditor: Auditor) -> None:
    """Makes each scrape read them."""
    metrics.add_collector("statistics", partial(_statistics, auditor))
    metrics.add_collector("certificates", partial(_certificates, auditor))


async def _statistics(auditor: Auditor) -> Iterator[Metric]:
    strata = [one.stratum for one in await auditor.statistics.traffic(Scope())]
    used = dict.fromkeys((stratum.policy, stratum.mode, stratum.policy_version) for stratum in strata)
    keys = [key for name in auditor.policies for key in [k for k in used if k[0] == name][:_MOST_VERSIONS]]
    found = await auditor.statistics.select([Scope(policy=p, mode=m, policy_version=v) for p, m, v in keys])
    figures = await asyncio.to_thread(lambda: [one.figures() for one in found])
    return chain([_running(auditor)], _families(dict(zip(keys, figures, strict=True))))


def _running(auditor: Auditor) -> Metric:
    """Lets a query leave out old versions, whose rates no change of settings can mend."""
    versions: dict[tuple[str, ...], float] = {
        (name, mode, policy.model_copy(update={"mode": mode}).version(scorer)): 1
        for name, (policy, scorer) in auditor.policies.items()
        for mode in (policy.mode, "shadow")
    }
    return gauge("policy_info", "1 for each policy version that this replica runs.", versions, _LABELS)


def _families(figures: dict[tuple[str, ...], Figures]) -> Iterator[Metric]:
    for name, meaning, path in _FIGURES:
        yield gauge(name, meaning, {key: attrgetter(path)(one) for key, one in figures.items()}, _LABELS)
    for measure in ("precision", "recall"):
        values = {
            (*key, decision, against): getattr(getattr(found, decision), measure)
            for key, one in figures.items()
            for against, found in (("grounded", one.by_grounded), ("expected_decision", one.by_expected))
            for decision in (("hold", "escalate") if found else ())
        }
        meaning = f"The {measure} of a decision, against one field of the labels."
        yield gauge(f"decision_{measure}", meaning, values, (*_LABELS, "decision", "against"))
    sizes = {
        (*key, state): getattr(one.sample, state)
        for key, one in figures.items()
        for state in ("labelled", "skipped", "unlabelled")
    }
    yield gauge("audit_sample", "Stored decisions in the audit sample.", sizes, (*_LABELS, "state"))


async def _certificates(auditor: Auditor) -> list[Metric]:
    found = await auditor.certificates()
    return [
        gauge(name, meaning, {(one.certificate.policy,): read(one) for one in found}, ["policy"])
        for name, meaning, read in _CERTIFICATES
    ]
