"""The application of `gate worker`: a worker, with probes and metrics."""

from functools import partial

from litestar import Litestar
from litestar.di import Provide

from gate.access.guard import Guard
from gate.access.tokens import Tokens
from gate.analysis.analyst import Analyst
from gate.background import running
from gate.http.loopback import check_host
from gate.http.operations import OperationsController
from gate.http.problems import answer_error
from gate.metrics import Metrics
from gate.service import Service
from gate.settings import Settings
from gate.shadow.desk import Desk
from gate.shadow.worker import Worker
from gate.wiring import build_pipeline, build_store


def create_worker_app(settings: Settings, redis_url: str) -> Litestar:
    """No route takes or gives users' text."""
    check_host(settings.worker_host, settings)
    guard = Guard(Tokens(settings))
    store, pipeline = build_store(settings, redis_url), build_pipeline(settings)
    metrics = Metrics(settings.policies)
    service = Service(settings, pipeline, Analyst(pipeline, settings, metrics.count_tokens), store, metrics)
    worker = Worker(service, Desk(service))
    return Litestar(
        route_handlers=[OperationsController],
        dependencies={"service": Provide(lambda: service, sync_to_thread=False)},
        guards=[guard],
        exception_handlers={Exception: partial(answer_error, service.metrics)},
        lifespan=[lambda _: running([], then=service.aclose), lambda _: worker.working()],
        openapi_config=None,
        logging_config=None,
        debug=False,
    )
