"""Workers in this process, on real Redis, with a pipeline that can be held up."""

import asyncio
import json
import uuid
from contextlib import aclosing
from datetime import timedelta

import pytest

from audit import shadow
from gate.analysis.analyst import Analyst
from gate.metrics import Metrics
from gate.pipeline import Job, Pipeline
from gate.service import Service
from gate.settings import load_settings
from gate.shadow.desk import Desk
from gate.shadow.worker import MOST_TRIES, Worker
from gate.verifier.fast import FastVerifier
from gate.wiring import build_store
from rules.policy import Policy
from rules.trace import Trace
from tests.support.requests import RELEASED
from tests.support.servers import RedisServer

BODY = json.dumps(RELEASED | {"query": "quokkaberry"})
INSTANT = timedelta(milliseconds=1)


class Held(Pipeline):
    def __init__(self):
        super().__init__(FastVerifier(), None, 30)
        self.begun, self.go = [], asyncio.Event()
        self.go.set()

    async def _run(self, job, stages):
        self.begun.append(job.id)
        await self.go.wait()
        return await super()._run(job, stages)


class Rig:
    def __init__(self, url, **values):
        self.prefix = f"{uuid.uuid4().hex}:"
        settings = load_settings(redis_prefix=self.prefix, shadow_lease_seconds=0.3, **values)
        self.pipeline, self.store = Held(), build_store(settings, url)
        analyst, metrics = Analyst(self.pipeline, settings), Metrics(settings.policies)
        self.service = Service(settings, self.pipeline, analyst, self.store, metrics)
        self.desk = Desk(self.service)
        self.queue = self.desk.queue

    def worker(self, inline_idle=None):
        return Worker(self.service, self.desk, inline_idle).working()

    def count(self, name):
        lines = self.service.metrics.render().decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(f"gate_{name}"))

    async def take(self):
        """As a worker that will never be heard of again."""
        await asyncio.sleep(0.002)
        return await self.queue.take("dead", INSTANT, INSTANT)

    async def until(self, condition):
        async with asyncio.timeout(30):
            while not condition():  # noqa: ASYNC110
                await asyncio.sleep(0.01)

    async def emptied(self):
        async with asyncio.timeout(30):
            while (await self.queue.backlog()).entries:  # noqa: ASYNC110
                await asyncio.sleep(0.01)


@pytest.fixture
def play(redis_server):
    def run(scene, url=redis_server.url, **values):
        async def main():
            rig = Rig(url, **values)
            async with aclosing(rig.service):
                await scene(rig)

        asyncio.run(main())

    return run


def test_a_repeated_write_queues_once_even_after_the_decision(play):
    async def scene(rig):
        assert [await rig.queue.add("a", BODY) for _ in range(2)] == [True, True]
        assert (await rig.queue.backlog()).bytes == len(BODY)
        async with rig.worker():
            await rig.emptied()
        assert await rig.queue.add("a", BODY) is True
        assert (await rig.queue.backlog()).entries == 0

    play(scene, shadow_queue_entries=1)


def test_a_slow_worker_keeps_its_request_past_the_lease(play):
    async def scene(rig):
        rig.pipeline.go.clear()
        await rig.queue.add("a", BODY)
        async with rig.worker(), rig.worker():
            await asyncio.sleep(1)
            rig.pipeline.go.set()
            await rig.emptied()
        assert rig.pipeline.begun == ["a"]

    play(scene)


def test_a_lost_group_is_made_again_and_a_request_decided_twice_counts_once(play):
    async def scene(rig):
        rig.pipeline.go.clear()
        await rig.queue.add("a", BODY)
        async with rig.worker():
            await rig.until(lambda: rig.pipeline.begun)
            await rig.store.redis.xgroup_destroy(f"{rig.prefix}shadow:queue", "workers")
            async with rig.worker():
                await rig.until(lambda: len(rig.pipeline.begun) == 2)
                rig.pipeline.go.set()
        assert rig.count("decisions_total") == 1
        assert await rig.queue.backlog() == shadow.Backlog(0, 0, 0, 0)

    play(scene, shadow_concurrency=1)


def test_a_request_that_was_stored_but_not_acknowledged_is_not_decided_again(play):
    async def scene(rig):
        await rig.queue.add("a", BODY)
        await rig.queue.begin(await rig.take())
        await rig.service.decide(Job(Trace(**RELEASED), "default", Policy(mode="shadow"), id="a"))
        async with rig.worker():
            await rig.emptied()
        assert rig.pipeline.begun == ["a"]

    play(scene)


def test_work_outlasts_a_restart_of_redis(play, tmp_path):
    async def scene(rig):
        rig.pipeline.go.clear()
        for id in "abc":
            await rig.queue.add(id, BODY)
        async with rig.worker():
            await rig.until(lambda: len(rig.pipeline.begun) == 2)
            redis.client.save()
            redis.stop()
            rig.pipeline.go.set()
            await asyncio.sleep(0.4)
            redis.start()
            await rig.emptied()
        assert (rig.count("decisions_total"), rig.count("shadow_failures_total")) == (3, 0)

    redis = RedisServer(tmp_path)
    try:
        play(scene, redis.url, shadow_concurrency=2)
    finally:
        redis.stop()


def test_text_erased_while_it_is_being_decided_is_never_stored(play, redis_server):
    async def scene(rig):
        rig.pipeline.go.clear()
        await rig.queue.add("a", BODY)
        async with rig.worker():
            await rig.until(lambda: rig.pipeline.begun)
            assert await rig.store.erase_text("a")
            rig.pipeline.go.set()
        assert (await rig.store.read("a"))[1] is None
        assert "quokkaberry" not in redis_server.dump(rig.prefix)

    play(scene)


def test_a_last_try_runs_alone_and_a_request_that_killed_three_workers_is_set_aside(play, redis_server):
    async def scene(rig):
        for id, deaths in {"killer": MOST_TRIES, "bystander": MOST_TRIES - 1}.items():
            await rig.queue.add(id, BODY)
            taken = await rig.queue.take("dead", timedelta(hours=1), INSTANT)
            await rig.queue.begin(shadow.Taken(taken.entry, id, deaths - 1))
        await rig.queue.leave("dead")
        await rig.queue.add("fresh", BODY)
        rig.pipeline.go.clear()
        async with rig.worker():
            await rig.until(lambda: rig.pipeline.begun)
            await asyncio.sleep(0.1)
            assert rig.pipeline.begun == ["bystander"]
            rig.pipeline.go.set()
            await rig.emptied()
        assert [(one.id, one.cause) for one in await rig.queue.list_set_aside()] == [
            ("killer", "worker_died")
        ]
        assert 0 < await rig.store.redis.ttl(f"{rig.prefix}shadow:request:killer") <= 3600
        assert all([await rig.store.erase_text(id) for id in ("killer", "bystander", "fresh")])
        assert "quokkaberry" not in redis_server.dump(rig.prefix)
        assert (await rig.queue.backlog()).set_aside == 0

    play(scene, text_retention_days=1 / 24)


@pytest.mark.parametrize(
    ("values", "kept"),
    [({}, "bcd"), ({"shadow_queue_bytes": 2 * len(BODY)}, "cd"), ({"text_retention_days": 0}, "")],
)
def test_what_is_set_aside_is_bounded_by_count_bytes_and_retention(play, monkeypatch, values, kept):
    async def scene(rig):
        for id in "abcd":
            await rig.queue.add(id, BODY)
            assert await rig.queue.set_aside(await rig.take())
        assert [one.id for one in await rig.queue.list_set_aside()] == list(kept)
        assert len(await rig.store.redis.keys(f"{rig.prefix}shadow:request:*")) == len(kept)

    monkeypatch.setattr(shadow, "MOST_SET_ASIDE", 3)
    play(scene, **values)


def test_a_request_whose_text_ran_out_in_the_queue_is_counted(play):
    async def scene(rig):
        await rig.queue.add("a", BODY)
        await rig.store.redis.pexpire(f"{rig.prefix}shadow:request:a", 0)
        async with rig.worker():
            await rig.until(lambda: rig.count('shadow_dropped_total{cause="expired"}') == 1)
        assert await rig.queue.backlog() == shadow.Backlog(0, 0, 0, 0)

    play(scene)


def test_shadow_work_trickles_while_an_inline_request_runs(play):
    async def scene(rig):
        inline = Held()
        inline.go.clear()
        running = asyncio.create_task(inline.run(Job(Trace(**RELEASED), "default", Policy())))
        for id in "abcdef":
            await rig.queue.add(id, BODY)
        async with aclosing(inline), rig.worker(inline.idle):
            await rig.until(lambda: rig.count("decisions_total"))
            assert len(rig.pipeline.begun) < 3
            inline.go.set()
            await running
            assert inline.idle.is_set()
            await rig.emptied()

    play(scene)
