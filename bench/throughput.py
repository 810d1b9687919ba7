"""Requests a second, latency and cost: `python -m bench.throughput DATA_FOLDER [hop|judge|standard]...`.

The bodies are RAGTruth's QA test answers. The judge is scripted, so its run measures the gate's own delay.
"""

import argparse
import asyncio
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import numpy as np

from bench.data import read_rows
from bench.slow_judge import SECONDS
from tests.support.scripted_llm import DUMMY_KEY
from tests.support.servers import GateServer, RedisServer, clean_environment, free_port

_ROUNDS = 5


@dataclass(frozen=True)
class Run:
    """One burst of requests to one server."""

    latencies: list[float]
    seconds: float
    cpu_seconds: float

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    def __str__(self) -> str:
        median, slow = 1000 * np.percentile(self.latencies, [50, 95])
        cpu = 1000 * self.cpu_seconds / len(self.latencies)
        return f"{self.rate:.1f} requests/s, p50 {median:.0f} ms, p95 {slow:.0f} ms, {cpu:.2f} ms of CPU each"


def hop(bodies: list[bytes], folder: Path, redis: RedisServer) -> None:
    """`fast` beside the bare hop, one worker each. They take turns, so that a busy machine slows both."""
    bare_hop = _uvicorn("--factory", "bench.bare_hop:create_app", GATE_REDIS_URL=redis.url)
    with GateServer(folder, {"GATE_REDIS_URL": redis.url}) as gate, bare_hop as (url, pid):
        before = redis.client.info()
        _load(gate.url, gate.process.pid, bodies, 16)
        after = redis.client.info()
        stored = (after["used_memory"] - before["used_memory"]) / len(bodies)
        cpu = sum(after[name] - before[name] for name in ("used_cpu_sys", "used_cpu_user")) / len(bodies)
        texts = sum(map(redis.client.memory_usage, redis.client.scan_iter("gate:text:*"))) / len(bodies)
        print(
            f"Redis, each decision: {stored:.0f} bytes, {texts:.0f} of them text; {1000 * cpu:.2f} ms of CPU"
        )
        print(f"Log, each decision: {len(gate.logs()) / len(bodies):.0f} bytes")
        _load(url, pid, bodies, 16)
        rounds = [
            (_load(url, pid, bodies * 4, 16), _load(gate.url, gate.process.pid, bodies, 16))
            for _ in range(_ROUNDS)
        ]
        print(f"fast: {_peak_megabytes(gate.process.pid)} MB at most")
    rounds.sort(key=lambda pair: pair[0].rate / pair[1].rate)
    ratios = ", ".join(f"1/{bare.rate / ours.rate:.1f}" for bare, ours in rounds)
    bare, ours = rounds[_ROUNDS // 2]
    print(f"bare hop: {bare}\nfast: {ours}\nfast over the bare hop, each round: {ratios}")


def judge(bodies: list[bytes], folder: Path, redis: RedisServer) -> None:
    """`fast` beside a scripted judge, at 20 requests in flight."""
    with _uvicorn("bench.slow_judge:app") as (url, _):
        llm = {"GATE_JUDGE": "anthropic", "ANTHROPIC_API_KEY": DUMMY_KEY, "ANTHROPIC_BASE_URL": url}
        with GateServer(folder, {**llm, "GATE_REDIS_URL": redis.url}) as gate:
            _load(gate.url, gate.process.pid, bodies[:100], 20)
            run = _load(gate.url, gate.process.pid, bodies, 20)
            assert gate.metric("gate_judge_outcomes_total", outcome="ok") == len(bodies) + 100
    print(f"judge: {run}; p95 is {np.percentile(run.latencies, 95) / SECONDS:.3f} of the judge's time")


def standard(bodies: list[bytes], folder: Path, redis: RedisServer) -> None:
    """`standard` with its embeddings, one request at a time."""
    with GateServer(folder, {"GATE_REDIS_URL": redis.url, "GATE_VERIFIER": "standard"}) as gate:
        run = _load(gate.url, gate.process.pid, bodies[:300], 1)
        within = statistics.fmean(latency <= 0.5 for latency in run.latencies)
        print(f"standard: {run}; {within:.0%} within 500 ms; {_peak_megabytes(gate.process.pid)} MB at most")


def _load(url: str, pid: int, bodies: list[bytes], in_flight: int) -> Run:
    waiting = iter(bodies)
    latencies: list[float] = []

    async def caller(session: aiohttp.ClientSession) -> None:
        for body in waiting:
            sent = time.perf_counter()
            async with session.post(f"{url}/v1/gate", data=body, raise_for_status=True) as reply:
                await reply.read()
            latencies.append(time.perf_counter() - sent)

    async def everyone() -> None:
        async with aiohttp.ClientSession() as session:
            await asyncio.gather(*map(caller, itertools.repeat(session, in_flight)))

    started, used = time.perf_counter(), _cpu_seconds(pid)
    asyncio.run(everyone())
    return Run(latencies, time.perf_counter() - started, _cpu_seconds(pid) - used)


@contextmanager
def _uvicorn(*app: str, **env: str) -> Iterator[tuple[str, int]]:
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", *app, "--port", str(port), "--no-access-log"]
    with subprocess.Popen(command, env=clean_environment(**env), stderr=subprocess.PIPE) as server:
        try:
            assert server.stderr and any(b"running on" in line for line in server.stderr)
            yield f"http://127.0.0.1:{port}", server.pid
        finally:
            server.terminate()


def _cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _peak_megabytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) // 1024


if __name__ == "__main__":
    parts = {part.__name__: part for part in (hop, judge, standard)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts), metavar="|".join(parts))
    arguments = parser.parse_args()
    rows = read_rows(arguments.folder / "ragtruth_qa_test.jsonl.gz")
    random.Random(0).shuffle(rows)
    given = [json.dumps({key: row[key] for key in ("query", "passages", "answer")}).encode() for row in rows]
    print(f"{len(given)} bodies of {statistics.fmean(map(len, given)):.0f} bytes on average")
    for name in arguments.parts:
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            server = RedisServer(scratch)
            stack.callback(server.stop)
            parts[name](given, scratch / "gate", server)
