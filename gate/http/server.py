"""Runs the application: the socket, the store's lifetime and the workers."""

import math
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import partial

import uvicorn
from litestar import Litestar
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from gate.errors import SetupError
from gate.http.app import create_app
from gate.http.loopback import is_loopback
from gate.logs import configure_logs, log
from gate.settings import Settings, unknown_variables
from gate.shadow.app import create_worker_app
from gate.wiring import store_url


def serve(settings: Settings) -> None:
    """Serves until SIGINT or SIGTERM, then finishes the requests in flight."""
    if not is_loopback(settings.host):
        raise SetupError(
            f"Refusing to listen on {settings.host}: the gate has no access control, and it stores users' "
            "text. Use 127.0.0.1, ::1 or localhost, behind a proxy that authenticates callers."
        )
    _prepare_process()
    with _listen(settings.host, settings.port) as listener, store_url(settings) as url:
        # Built here even for several workers, so that a bad setting stops the start with its message.
        app = create_app(settings, url)
        _announce(settings, listener)
        if settings.workers == 1:
            uvicorn.Server(_config(lambda: app, settings)).run([listener])
        else:
            del app
            _supervise(_config(partial(_worker_app, settings, url), settings), listener)


def work(settings: Settings) -> None:
    """Decides shadow requests until SIGINT or SIGTERM, then finishes those that it has begun."""
    _prepare_process()
    settings = settings.model_copy(update={"workers": 1})
    with _listen(settings.worker_host, settings.worker_port) as listener, store_url(settings) as url:
        app = create_worker_app(settings, url)
        _announce(settings, listener)
        uvicorn.Server(_config(lambda: app, settings)).run([listener])


def _prepare_process() -> None:
    configure_logs(sys.stdout)
    # uvicorn raises the signal again after its shutdown. Exiting lets the callers' blocks close in order.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit(0))


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise SetupError(
            f"Cannot listen on {host} port {port}: {cause}. Choose another with --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _announce(settings: Settings, listener: socket.socket) -> None:
    for name in unknown_variables():
        log.warning("unknown_variable", message=f"{name} is not a setting, and is ignored.")
    if settings.judge == "local":
        judge = (
            f"The local verifier ({settings.verifier}) judges, and no text goes to an LLM. "
            "For the Claude judge, set GATE_JUDGE=anthropic and ANTHROPIC_API_KEY."
        )
    else:
        judge = (
            f"The LLM judge ({settings.judge_model}) is on: queries, passages and answers go to its API. "
            "To keep them here, set GATE_JUDGE=local."
        )
    log.info("judge", judge=settings.judge, message=judge)
    host, port = listener.getsockname()[:2]
    log.info(
        "listening",
        url=f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}",
        workers=settings.workers,
        store="GATE_REDIS_URL" if settings.redis_url else str(settings.data_dir / "store"),
        policies=list(settings.policies),
    )


def _config(factory: Callable[[], Litestar], settings: Settings) -> uvicorn.Config:
    return uvicorn.Config(
        factory,
        factory=True,
        workers=settings.workers,
        lifespan="on",
        ws="none",
        log_config=None,
        # An access log would hold paths and query strings, which callers write.
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=math.ceil(settings.deadline) + 5,
        timeout_worker_healthcheck=30,
    )


def _supervise(config: uvicorn.Config, listener: socket.socket) -> None:
    with tempfile.TemporaryDirectory(prefix="gate-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        supervisor = Multiprocess(config, [listener])
        supervisor.run()
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        raise SetupError("A worker failed to start. Run with --workers 1 to see why.")


def _worker_app(settings: Settings, url: str) -> Litestar:
    configure_logs(sys.stdout)
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    return create_app(settings, url)


def _stop_with_parent() -> None:
    """uvicorn's workers would outlive `kill -9` of their parent, and keep its port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
