"""Probes and metrics."""

from litestar import Controller, get
from litestar.di import NamedDependency

from gate.access.guard import allow
from gate.service import Service


class OperationsController(Controller):
    """For orchestrators and Prometheus."""

    tags = ("Operations",)

    @get("/healthz", operation_id="healthz", summary="Liveness", opt={"open": True})
    async def healthz(self) -> dict[str, str]:
        """200 while the process serves."""
        return {"status": "ok"}

    @get("/readyz", operation_id="readyz", summary="Readiness", opt={"open": True})
    async def readyz(self, service: NamedDependency[Service]) -> dict[str, str]:
        """200 while a decision could be stored, in Redis or in the spool, else 503."""
        await service.recorder.check()
        return {"status": "ok"}

    @get(
        "/metrics",
        operation_id="metrics",
        summary="Metrics",
        media_type="text/plain; version=0.0.4",
        opt=allow("metrics"),
    )
    async def metrics(self, service: NamedDependency[Service]) -> str:
        """Prometheus metrics, added up over the workers."""
        return (await service.metrics.scrape()).decode()
