"""Shadow traffic's two promises: `python -m bench.shadow latency` and `python -m bench.shadow kill`.

The judge is scripted, so these measure plumbing. Each exits 1 if its promise is broken.
"""

import argparse
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import httpx
import numpy as np
from redis import Redis

from tests.support.nginx import Backend, mirroring
from tests.support.requests import RELEASED
from tests.support.scripted_llm import ScriptedLLM, approves
from tests.support.servers import GateServer, RedisServer, wait_for

_REQUESTS = 1000
_BLOCK = 20
_PAUSE_SECONDS = 0.005
_MOST_RISE_MS = 10
_FILLER = "Orders ship from the warehouse on working days, and a receipt goes out by email. " * 12
_BODY = RELEASED | {"passages": [*RELEASED["passages"], *[_FILLER] * 4]}


def latency(folder: Path, stack: ExitStack) -> bool:
    """The production route's p95 with and without the mirror, while the gate works, hangs and is gone."""
    gate = stack.enter_context(GateServer(folder / "gate", _environment(folder, stack, judge_seconds=2)))
    production = stack.enter_context(Backend())
    urls = stack.enter_context(mirroring(folder, production.server_port, gate.client.base_url.port))
    stack.callback(gate.process.kill)
    rises = [_rise("working", *urls)]
    accepted, decided = (gate.metric(f"gate_{name}_total") for name in ("shadow_accepted", "decisions"))
    print(f"  it accepted {accepted:.0f} of {_REQUESTS} copies, and decided {decided:.0f} meanwhile")
    gate.process.send_signal(signal.SIGSTOP)
    rises.append(_rise("frozen", *urls))
    gate.process.kill()
    rises.append(_rise("dead", *urls))
    return max(rises) < _MOST_RISE_MS and accepted == _REQUESTS and decided > 0


def kill(folder: Path, stack: ExitStack) -> bool:
    """A worker gets SIGKILL with requests in hand, and another finishes the queue."""
    env = _environment(folder, stack, judge_seconds=0.1)
    gate = stack.enter_context(GateServer(folder / "gate", env | {"GATE_SHADOW_IN_SERVE": "false"}))
    ids = [
        gate.client.post("/v1/shadow", json=_BODY).raise_for_status().json()["id"] for _ in range(_REQUESTS)
    ]
    victim = stack.enter_context(GateServer(folder / "victim", env, subcommand="worker"))
    wait_for(lambda: len(victim.events("decision")) >= _REQUESTS // 10)
    victim.process.kill()
    victim.process.wait()
    redis = stack.enter_context(Redis.from_url(env["GATE_REDIS_URL"]))
    in_hand = redis.xpending("gate:shadow:queue", "workers")["pending"]
    survivor = stack.enter_context(GateServer(folder / "survivor", env, subcommand="worker"))
    wait_for(lambda: not redis.xlen("gate:shadow:queue"), 300)

    records: Counter[str] = Counter()
    query: dict[str, Any] = {"limit": 500}
    while True:
        page = gate.client.get("/v1/decisions", params=query).json()
        records.update(item["id"] for item in page["items"])
        if not page["next_cursor"]:
            break
        query["cursor"] = page["next_cursor"]
    lines = Counter(line["id"] for worker in (victim, survivor) for line in worker.events("decision"))
    print(f"accepted {len(set(ids))}; killed after {len(victim.events('decision'))}, with {in_hand} in hand")
    for name, counts in (("records", records), ("log lines", lines)):
        print(f"{name}: {counts.total()}; ids with exactly one: {sum(counts[id] == 1 for id in ids)}")
    return in_hand > 0 and records == Counter(set(ids)) and len(records) == _REQUESTS


def _environment(folder: Path, stack: ExitStack, judge_seconds: float) -> dict[str, str]:
    redis = RedisServer(folder)
    stack.callback(redis.stop)
    llm = stack.enter_context(ScriptedLLM())
    llm.script(lambda request: replace(approves(request), delay=judge_seconds))
    return {**llm.env, "GATE_REDIS_URL": redis.url}


def _rise(state: str, mirrored: str, plain: str) -> float:
    """Blocks take turns, so that other load falls on both. Each keeps one connection, the worst case."""
    times: dict[str, list[float]] = {mirrored: [], plain: []}
    with httpx.Client(trust_env=False) as client:
        for _ in range(_REQUESTS // _BLOCK):
            for url, spent in times.items():
                for _ in range(_BLOCK):
                    started = time.perf_counter()
                    client.post(url, json=_BODY).raise_for_status()
                    spent.append(1000 * (time.perf_counter() - started))
                    time.sleep(_PAUSE_SECONDS)
    without, with_mirror = (float(np.percentile(times[url], 95)) for url in (plain, mirrored))
    print(
        f"gate {state}: p95 {without:.1f} ms without, {with_mirror:.1f} ms with: {with_mirror - without:+.1f}"
    )
    return with_mirror - without


def main() -> None:
    """Runs one of the two."""
    runs: dict[str, Callable[[Path, ExitStack], bool]] = {"latency": latency, "kill": kill}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=runs)
    run = runs[parser.parse_args().run]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        kept = run(Path(folder), stack)
    sys.exit(not kept)


if __name__ == "__main__":
    main()
