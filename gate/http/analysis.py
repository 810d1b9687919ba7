"""`POST /v1/analyze`."""

from typing import Any

from litestar import Controller, Request, post
from litestar.di import NamedDependency

from gate.access.guard import allow
from gate.access.identity import identity_of
from gate.http.gating import read_body
from gate.intake import build_analysis_job, parse_json
from gate.service import Service
from rules.analysis import Analysis


class AnalysisController(Controller):
    """Diagnoses traces."""

    tags = ("Gate",)

    @post(
        "/v1/analyze",
        status_code=200,
        operation_id="analyze",
        summary="Diagnose without recording",
        opt=allow("caller", "reviewer"),
    )
    async def analyze(self, request: Request[Any, Any, Any], service: NamedDependency[Service]) -> Analysis:
        """The decision with its worded diagnosis. `answer` may be left out. Nothing is stored or counted."""
        data = parse_json(await read_body(request, service.settings), service.settings)
        job = identity_of(request).job(data, service.settings, build_analysis_job)
        return await service.analyst.analyze(job)
