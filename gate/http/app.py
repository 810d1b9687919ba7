"""Assembles the application."""

from functools import partial

from litestar import Litestar
from litestar.datastructures import CacheControlHeader, State
from litestar.di import Provide

from gate.access.guard import Guard
from gate.access.sessions import Sessions
from gate.access.tokens import Tokens
from gate.analysis.analyst import Analyst
from gate.auditor import Auditor
from gate.auditor_gauges import add_auditor_gauges
from gate.background import Task, running
from gate.console.errors import with_error_pages
from gate.console.routes import console_router
from gate.guardrail.hooks import Guardrail
from gate.http.admission import Admission
from gate.http.analysis import AnalysisController
from gate.http.decisions import DecisionsController
from gate.http.feedback import FeedbackController
from gate.http.gating import GatingController
from gate.http.labels import LabelsController
from gate.http.litellm import LiteLlmController
from gate.http.openapi import openapi_config
from gate.http.operations import OperationsController
from gate.http.problems import answer_error
from gate.http.reviews import ReviewsController
from gate.http.shadow import ShadowController
from gate.http.stats import StatsController
from gate.metrics import Metrics
from gate.overload.metrics import OverloadMetrics
from gate.proxy.client import BeforeAdmission
from gate.proxy.routes import ProxyRoutes
from gate.review.tasks import review_tasks
from gate.service import Service
from gate.settings import Settings
from gate.shadow.beside import working_beside
from gate.shadow.desk import Desk
from gate.wiring import build_pipeline, build_spool, build_store


def create_app(settings: Settings, redis_url: str) -> Litestar:
    """The application of one serving process."""
    tokens = Tokens(settings)
    store = build_store(settings, redis_url, build_spool(settings))
    pipeline = build_pipeline(settings)
    metrics = Metrics(settings.policies)
    service = Service(settings, pipeline, Analyst(pipeline, settings, metrics.count_tokens), store, metrics)

    sessions = Sessions(tokens, store, settings.session_hours)
    overload = OverloadMetrics(metrics)
    desk = Desk(service)
    guardrail = Guardrail(service)
    admission = Admission(settings, pipeline, overload)
    proxy = ProxyRoutes(service, desk, tokens, admission)
    auditor = Auditor(service)
    add_auditor_gauges(service.metrics, auditor)

    async def provide_service() -> Service:
        return service

    tasks: list[Task] = [auditor.keep_current, *review_tasks(service), *service.recorder.tasks()]

    return Litestar(
        route_handlers=[
            GatingController,
            ShadowController,
            LiteLlmController,
            AnalysisController,
            DecisionsController,
            FeedbackController,
            ReviewsController,
            LabelsController,
            StatsController,
            OperationsController,
            proxy.router(),
            console_router(settings, sessions),
        ],
        dependencies={
            "service": Provide(provide_service),
            "auditor": Provide(lambda: auditor, sync_to_thread=False),
            "guardrail": Provide(lambda: guardrail, sync_to_thread=False),
            "desk": Provide(lambda: desk, sync_to_thread=False),
        },
        guards=[Guard(tokens, sessions)],
        middleware=[BeforeAdmission(), admission],
        state=State({"overload": overload}),
        exception_handlers={Exception: with_error_pages(partial(answer_error, service.metrics))},
        request_max_body_size=settings.max_body_bytes,
        cache_control=CacheControlHeader(no_store=True),
        openapi_config=openapi_config(settings.has_tokens),
        on_startup=[service.recorder.start],
        on_shutdown=[proxy.aclose],
        lifespan=[lambda _: running(tasks, then=service.aclose), lambda _: working_beside(service, desk)],
        # Litestar would log exception messages. `answer_error` logs without them.
        logging_config=None,
        debug=False,
    )
