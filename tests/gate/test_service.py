import asyncio
import uuid
from dataclasses import replace

from structlog.testing import capture_logs

from gate.analysis.analyst import Analyst
from gate.background import running
from gate.intake import build_job
from gate.metrics import Metrics
from gate.service import Service
from gate.settings import load_settings
from gate.wiring import build_pipeline, build_store
from tests.support.requests import RELEASED


def test_a_promised_id_decided_twice_is_logged_once_and_gives_the_stored_decision(redis_server):
    settings = load_settings(redis_prefix=f"{uuid.uuid4().hex}:")
    pipeline, store = build_pipeline(settings), build_store(settings, redis_server.url)
    service = Service(settings, pipeline, Analyst(pipeline, settings), store, Metrics(settings.policies))
    job = replace(build_job(RELEASED, settings), id="promised")

    async def twice():
        async with running([], then=service.aclose):
            return await service.settle(job), await service.settle(job)

    with capture_logs() as lines:
        first, second = asyncio.run(twice())
    assert (first.first, second.first, second.decision) == (True, False, first.decision)
    assert [line["event"] for line in lines].count("decision") == 1


def test_a_background_task_that_fails_is_started_again_and_stops_before_the_store_closes():
    seen = []

    async def scenario():
        restarted = asyncio.Event()

        async def task():
            if not seen:
                seen.append("failed")
                raise ValueError
            try:
                restarted.set()
                await asyncio.Future()
            finally:
                seen.append("stopped")

        async def close():
            seen.append("closed")

        async with running([task], then=close):
            await restarted.wait()

    with capture_logs():
        asyncio.run(scenario())
    assert seen == ["failed", "stopped", "closed"]
