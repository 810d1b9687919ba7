"""A waiting caller is refused by a long queue, and never escalated by one."""

import asyncio
import threading
import time
from contextlib import aclosing

import pytest

from gate.overload.lane import Lane, Ticket
from gate.overload.refusals import Overloaded
from gate.pipeline import ARRIVED, Job, Pipeline
from gate.verifier.fast import FastVerifier
from rules.policy import Policy
from rules.trace import Trace

JOB = Job(Trace(answer="It ships today.", passages=["It ships today."]), "default", Policy())


class Held(FastVerifier):
    """Each verification waits for a permit. Its name gives it the first guess of `standard`."""

    name = "standard"

    def __init__(self):
        super().__init__()
        self.permits = threading.Semaphore(0)
        self.begun = 0

    def verify(self, case, deadline):
        self.begun += 1
        self.permits.acquire(timeout=60)
        return super().verify(case, deadline)


async def outcome(pipeline, inline=True, age=0):
    ARRIVED.set(time.monotonic() - age if inline else None)
    try:
        return (await pipeline.run(JOB)).decision.reasons[0]
    except Overloaded as refusal:
        return refusal.cause


def play(scene, deadline=30, threads=1):
    async def run():
        async with aclosing(Pipeline(verifier, None, deadline, threads=threads)) as pipeline:
            return await scene(pipeline, verifier)

    verifier = Held()
    try:
        return asyncio.run(run())
    finally:
        verifier.permits.release(1000)


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


@pytest.mark.parametrize(("burst", "inline", "taken"), [(20, True, 20), (100, True, 68), (100, False, 100)])
def test_a_burst_is_taken_as_far_as_a_third_of_the_deadline(burst, inline, taken):
    async def scene(pipeline, verifier):
        runs = [asyncio.create_task(outcome(pipeline, inline)) for _ in range(burst)]
        await asyncio.sleep(0)
        verifier.permits.release(burst)
        return await asyncio.gather(*runs)

    assert play(scene, threads=2) == ["supported"] * taken + ["cpu"] * (burst - taken)


def test_a_job_that_gets_no_thread_in_time_is_refused_and_never_begun():
    async def scene(pipeline, verifier):
        first = asyncio.create_task(outcome(pipeline))
        await until(lambda: verifier.begun)
        second = await outcome(pipeline, age=19.9)
        verifier.permits.release(2)
        return await first, second, await outcome(pipeline), verifier.begun

    assert play(scene) == ("supported", "cpu", "supported", 2)


def test_time_that_runs_out_after_a_wait_in_the_queue_is_overload():
    async def scene(pipeline, verifier):
        first = asyncio.create_task(outcome(pipeline, inline=False))
        await until(lambda: verifier.begun)
        second = asyncio.create_task(outcome(pipeline))
        await asyncio.sleep(0.6)
        verifier.permits.release()
        return await first, await second

    assert play(scene, deadline=2) == ("supported", "cpu")


def test_the_deadline_runs_from_arrival_and_a_slow_check_on_an_idle_gate_escalates():
    assert play(lambda pipeline, _: outcome(pipeline, age=29.9)) == "verifier_failed"


def test_one_huge_job_does_not_raise_the_expected_wait():
    lane = Lane("test", 1, first_guess=0.001)
    asyncio.run(lane.run(Ticket(), lambda: time.sleep(0.1)))
    lane.close()
    assert lane.wait_behind(10) == pytest.approx(0.01)


def test_light_jobs_take_turns_on_the_loop_and_one_that_waited_too_long_is_refused():
    lane, late = Lane("test", 1), time.monotonic() - 1

    async def scene():
        jobs = (lane.run_light(Ticket(start_by), threading.get_ident) for start_by in (late, late, None))
        return await asyncio.gather(*jobs, return_exceptions=True)

    first, second, third = asyncio.run(scene())
    assert first == third == threading.get_ident()
    assert isinstance(second, Overloaded)
