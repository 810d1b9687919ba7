"""`GET /v1/stats`."""

from typing import Any

from litestar import Controller, Request, get
from litestar.di import NamedDependency

from audit.certificates import CertificateStatus
from audit.stats import MOST_PERIODS, TooManyPeriods
from audit.stats_model import Stats, StatsQuery
from gate.access.guard import allow
from gate.auditor import Auditor
from gate.http.strict import query_as
from gate.refusal import Refusal


class StatsReport(Stats):
    """The figures of all that matches, and the certificates of the running policies."""

    certificates: tuple[CertificateStatus, ...]


class StatsController(Controller):
    """What the labels say of the gate."""

    tags = ("Labels",)

    @get(
        "/v1/stats",
        operation_id="stats",
        summary="The false-release rate and its companions",
        opt=allow("reviewer"),
    )
    async def stats(self, request: Request[Any, Any, Any], auditor: NamedDependency[Auditor]) -> StatsReport:
        """From the labelled audit sample. A rate that has no labels is null."""
        query = query_as(StatsQuery, request)
        try:
            found = await auditor.statistics.stats(query)
        except TooManyPeriods:
            detail = f"`by` would give over {MOST_PERIODS} groups. Give a later `since`, or a longer period."
            raise Refusal("over_limit", detail) from None
        certificates = (
            s for s in await auditor.certificates() if query.policy in (None, s.certificate.policy)
        )
        return StatsReport(**dict(found), certificates=tuple(certificates))
