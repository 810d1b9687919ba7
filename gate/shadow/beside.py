"""The worker inside `gate serve`, kept out of the way of inline requests."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace

from gate.analysis.analyst import Analyst
from gate.cores import usable_cores
from gate.forensics.embedder import Embedder
from gate.judge import load_judge
from gate.pipeline import Pipeline
from gate.service import Service
from gate.shadow.desk import Desk
from gate.shadow.worker import Worker


@asynccontextmanager
async def working_beside(service: Service, desk: Desk) -> AsyncIterator[None]:
    """The models are shared. The threads, and the judge's breaker and cap on calls, are the worker's own."""
    settings, inline = service.settings, service.pipeline
    if not settings.shadow_in_serve:
        yield
        return
    embedder = Embedder(inline.embedder.model, settings.embedding_cache_size) if inline.embedder else None
    threads = max(1, usable_cores() // 2)
    pipeline = Pipeline(
        inline.verifier, load_judge(settings), inline.deadline, embedder, inline.pack, threads
    )
    count = service.metrics.count_tokens
    async with aclosing(pipeline), aclosing(Analyst(pipeline, settings, count)) as analyst:
        own = replace(service, pipeline=pipeline, analyst=analyst)
        async with Worker(own, desk, inline.idle).working():
            yield
