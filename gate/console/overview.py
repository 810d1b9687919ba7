"""The overview: is the gate right, what is it doing, and what waits for a person."""

from collections.abc import Sequence
from typing import get_args

from litestar import get
from litestar.di import NamedDependency
from markupsafe import Markup

from audit.rates import CurvePoint, exact_interval
from audit.stats_model import StatsQuery
from gate.auditor import Auditor
from gate.charts import Axis, Mark, Series, share_axis, stacked_bars, xy_chart
from gate.console.activity import MOST_READ, read_activity
from gate.console.filters import choices, read_filters
from gate.console.pages import page
from gate.console.web import Html, WebRequest
from gate.evaluation.tables import percent
from gate.service import Service
from rules.assessment import Outcome

_MARKED_THRESHOLDS = (0.9, 0.7, 0.5, 0.3)


@get("/")
async def show_overview(
    request: WebRequest, service: NamedDependency[Service], auditor: NamedDependency[Auditor]
) -> Html:
    """The rates are those of `/v1/stats` under the same filters."""
    filters = read_filters(request)
    wanted, statistics = filters.search, auditor.statistics
    scope = StatsQuery(policy=wanted.policy, mode=wanted.mode, since=wanted.since)
    # Scores of different scorers do not compare, so the curve is that of the one used last.
    scorer = next((one.stratum.scorer_version for one in await statistics.traffic(scope)), None)
    curve = await statistics.risk_coverage(scope.model_copy(update={"scorer_version": scorer}))
    stops = _stops(curve)
    activity = await read_activity(service.store, wanted)
    return await page(
        request,
        service,
        "overview",
        given=filters.given,
        choices=choices(service.settings),
        stats=await statistics.stats(scope),
        sample_rate=service.settings.sample_rate,
        policies=service.settings.policies,
        backlog=await service.reviews.backlog(),
        certificates=[
            s for s in await auditor.certificates() if wanted.policy in (None, s.certificate.policy)
        ],
        activity=activity,
        most_read=MOST_READ,
        timeline=stacked_bars("Decisions over time", get_args(Outcome), activity.bars),
        curve=_curve_chart(curve, stops) if curve else None,
        stops=stops,
        scorer=scorer,
    )


def _stops(curve: Sequence[CurvePoint]) -> dict[float, CurvePoint]:
    """What a few round thresholds would release."""
    return {
        threshold: point
        for threshold in _MARKED_THRESHOLDS
        if (point := next((one for one in reversed(curve) if one.threshold >= threshold), None))
    }


def _curve_chart(curve: Sequence[CurvePoint], stops: dict[float, CurvePoint]) -> Markup:
    marks = [
        Mark(
            point.coverage,
            point.risk,
            f"At {threshold}: {percent(point.coverage)} released, {percent(point.risk)} of them bad",
            exact_interval(point.bad, point.released),
        )
        for threshold, point in stops.items()
    ]
    highest = max([point.risk for point in curve] + [mark.interval[1] for mark in marks if mark.interval])
    line = Series("", [(point.coverage, point.risk) for point in curve], marks)
    return xy_chart(
        "Risk and coverage", Axis("Share released"), share_axis("False-release rate", highest), [line]
    )
