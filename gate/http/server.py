"""Runs the application: the socket, the store's lifetime and the workers."""

import asyncio
import math
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import cast

import uvicorn
from litestar import Litestar
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from gate.collector import collect_rarely, keep_what_is_loaded
from gate.errors import SetupError
from gate.http.app import create_app
from gate.http.connections import Connections
from gate.http.loopback import check_host
from gate.logs import configure_logs, log
from gate.settings import Settings, unknown_variables
from gate.shadow.app import create_worker_app
from gate.wiring import store_url

# Files that a process needs besides its clients' connections: Redis, the judge, models and logs.
_OTHER_FILES = 1024


def serve(settings: Settings) -> None:
    """Serves until SIGINT or SIGTERM, then finishes the requests in flight."""
    check_host(settings.host, settings)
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
            "For the Claude judge, set GATE_JUDGE=anthropic and ANTHROPIC_API_KEY. "
            "For GPT models, vLLM or Ollama, set GATE_JUDGE=openai."
        )
    else:
        judge = (
            f"The LLM judge ({settings.llm_model}) is on: queries, passages and answers go to its API. "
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
    connections = Connections(settings, _most_connections(settings))
    return uvicorn.Config(
        partial(_counted_app, factory, connections),
        factory=True,
        http=cast(type[asyncio.Protocol], connections),
        workers=settings.workers,
        lifespan="on",
        ws="none",
        log_config=None,
        # An access log would hold paths and query strings, which callers write.
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=math.ceil(settings.client_timeout + settings.deadline) + 5,
        timeout_worker_healthcheck=30,
    )


def _counted_app(factory: Callable[[], Litestar], connections: Connections) -> Litestar:
    """Runs in the worker, where the metrics are made."""
    app = factory()
    connections.metrics = app.state.get("overload")
    keep_what_is_loaded()
    return app


def _most_connections(settings: Settings) -> int:
    """Raises the limit on open files to fit `max_connections`, or else gives the number that fits."""
    if sys.platform == "win32":
        return settings.max_connections
    import resource

    needed = settings.max_connections + _OTHER_FILES
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < needed:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(needed, hard) if hard >= 0 else needed, hard))
        soft = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if not 0 <= soft < needed:
        return settings.max_connections
    most = min(settings.max_connections, max(soft // 2, soft - _OTHER_FILES))
    log.warning("few_open_files", message=f"`ulimit -n` is {soft}, which allows {most} connections.")
    return most


class _Supervisor(Multiprocess):
    def terminate_all(self) -> None:
        # While this copy of the socket is open, new callers would wait in its backlog for nobody.
        for listener in self.sockets:
            listener.close()
        super().terminate_all()


def _supervise(config: uvicorn.Config, listener: socket.socket) -> None:
    with tempfile.TemporaryDirectory(prefix="gate-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        supervisor = _Supervisor(config, [listener])
        supervisor.run()
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        raise SetupError("A worker failed to start. Run with --workers 1 to see why.")


def _worker_app(settings: Settings, url: str) -> Litestar:
    collect_rarely()
    configure_logs(sys.stdout)
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    return create_app(settings, url)


def _stop_with_parent() -> None:
    """uvicorn's workers would outlive `kill -9` of their parent, and keep its port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
