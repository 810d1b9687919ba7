"""`POST /v1/analyze`."""

from typing import Any

from litestar import Controller, Request, post
from litestar.di import NamedDependency

from gate.http.gating import read_body
from gate.intake import build_analysis_job, parse_json
from gate.service import Service
from rules.analysis import Analysis


class AnalysisController(Controller):
    """Diagnoses traces."""

    tags = ("Gate",)

    @post("/v1/analyze", status_code=200, operation_id="analyze", summary="Diagnose without recording")
    async def analyze(self, request: Request[Any, Any, Any], service: NamedDependency[Service]) -> Analysis:
        """The decision with its worded diagnosis. `answer` may be left out. Nothing is stored or counted."""
        data = parse_json(await read_body(request, service.settings), service.settings)
        return await service.analyst.analyze(build_analysis_job(data, service.settings))
