"""The gate past its bounds: `python -m bench.overload load FILE` and `python -m bench.overload limits`.

Each exits 1 if its promise is broken. Memory is read from /proc, so they need Linux.
"""

import argparse
import asyncio
import json
import random
import re
import resource
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import aiohttp
import numpy as np

from bench.data import read_rows
from tests.support.servers import GateServer, RedisServer
from tests.support.wire import connect, head, reply

_DEADLINE = 30
_TIMES_CAPACITY = 5
_CALM_SECONDS, _LOAD_SECONDS = 15, 60
_MOST_GROWTH = 1.1
_MEMORY_CAP = 10**9
_BODY_LIMIT = 4 * 1024 * 1024


@dataclass(frozen=True)
class _Outcome:
    kind: str
    seconds: float


async def _send(session: aiohttp.ClientSession, path: str, body: bytes | None = None) -> _Outcome:
    started = time.monotonic()
    try:
        async with session.request("POST" if body else "GET", path, data=body) as response:
            unchecked = b'"verifier_failed"' in await response.read()
            kind = "unchecked" if unchecked else str(response.status)
    except (aiohttp.ClientError, TimeoutError) as error:
        kind = type(error).__name__
    return _Outcome(kind, time.monotonic() - started)


async def _capacity(session: aiohttp.ClientSession, bodies: Iterator[bytes]) -> float:
    """Requests a second from eight callers who each wait for their reply."""
    started = time.monotonic()
    done = []

    async def caller() -> None:
        while time.monotonic() < started + _CALM_SECONDS:
            done.append(await _send(session, "/v1/gate", next(bodies)))

    await asyncio.gather(*(caller() for _ in range(8)))
    return sum(outcome.kind == "200" for outcome in done) / (time.monotonic() - started)


async def _flood(session: aiohttp.ClientSession, bodies: Iterator[bytes], rate: float) -> list[_Outcome]:
    """Poisson arrivals, which do not slow down when the gate does."""
    chance, sent = random.Random(0), []
    due = started = time.monotonic()
    while (due := due + chance.expovariate(rate)) < started + _LOAD_SECONDS:
        await asyncio.sleep(due - time.monotonic())
        sent.append(asyncio.create_task(_send(session, "/v1/gate", next(bodies))))
    return await asyncio.gather(*sent)


async def load(gate: GateServer, file: Path) -> bool:
    """Five times the measured capacity for a minute, with a probe and a look at memory each second."""
    rows = read_rows(file)
    random.Random(0).shuffle(rows)
    bodies = cycle(
        json.dumps({key: row[key] for key in ("query", "answer", "passages")}).encode() for row in rows
    )
    async with aiohttp.ClientSession(gate.url, connector=aiohttp.TCPConnector(limit=0)) as session:
        capacity = await _capacity(session, bodies)
        flood = asyncio.create_task(_flood(session, bodies, _TIMES_CAPACITY * capacity))
        memory, probes = [], []
        for _ in range(_LOAD_SECONDS):
            memory.append(_megabytes(gate, "VmRSS"))
            probes.append(asyncio.create_task(_send(session, "/healthz")))
            await asyncio.sleep(1)
        outcomes, probed = await flood, await asyncio.gather(*probes)

    print(f"capacity {capacity:.1f}/s; sent {len(outcomes) / _LOAD_SECONDS:.1f}/s for {_LOAD_SECONDS} s")
    for name, group in (("gate", outcomes), ("probe", probed)):
        for kind, count in sorted(Counter(outcome.kind for outcome in group).items()):
            p50, p95, most = np.percentile([o.seconds for o in group if o.kind == kind], [50, 95, 100])
            print(f"{name} {kind}: {count}; p50 {p50:.3f} s, p95 {p95:.3f} s, max {most:.3f} s")
    peaks = [max(quarter) for quarter in np.array_split(memory, 4)]
    print("peak memory by quarter of the run, MB:", *(f"{peak:.0f}" for peak in peaks))
    return (
        {outcome.kind for outcome in outcomes} == {"200", "503"}
        and max(outcome.seconds for outcome in outcomes) < _DEADLINE
        and all(outcome.kind == "200" for outcome in probed)
        and peaks[-1] < _MOST_GROWTH * peaks[1]
    )


def limits(gate: GateServer) -> bool:
    """Input past each limit, on every route that takes a body."""
    paths = gate.client.get("/schema").json()["paths"]
    routes = [
        path.replace("{id}", "0" * 32) for path in paths if "requestBody" in paths[path].get("post", {})
    ]
    kept = True
    for name, query, headers, body in _past_limits():
        outcomes = []
        for route in routes:
            started = time.monotonic()
            with connect(gate, head(route + query, **headers) + body) as wire:
                outcomes.append(_Outcome(str(reply(wire).status), time.monotonic() - started))
        kinds, slowest = sorted({o.kind for o in outcomes}), max(o.seconds for o in outcomes)
        print(f"{name}: {', '.join(kinds)} on {len(routes)} routes, slowest {slowest:.3f} s")
        kept &= slowest < 1 and all(kind.startswith("4") for kind in kinds)
    print(f"peak memory {_megabytes(gate, 'VmHWM'):.0f} MB")
    return kept


def _past_limits() -> Iterator[tuple[str, str, dict[str, object], bytes]]:
    def array(field: str, item: bytes) -> bytes:
        items = (item + b",") * (_BODY_LIMIT // (len(item) + 1) - 20)
        return b'{"answer":"a","%b":[%b%b]}' % (field.encode(), items, item)

    huge = b" " * 4 * _BODY_LIMIT
    for name, body in {
        "body": huge,
        "passages": array("passages", b'"a"'),
        "history": array("history", b"{}"),
        "answer": b'{"answer":"%b"}' % (b"a" * 4_000_000),
        "nesting": b"[" * _BODY_LIMIT,
        "tiny arrays": array("metadata", b"[]"),
        "nested tiny arrays": array("metadata", b"[" * 20 + b"]" * 20),
    }.items():
        yield name, "", {"content_length": len(body)}, body
    yield "chunked body", "", {"transfer_encoding": "chunked"}, b"%x\r\n%b\r\n0\r\n\r\n" % (len(huge), huge)
    yield "header", "", {"idempotency_key": "a" * _BODY_LIMIT}, b""
    yield "query string", "?" + "a" * _BODY_LIMIT, {}, b""


def _megabytes(gate: GateServer, field: str) -> float:
    status = Path(f"/proc/{gate.process.pid}/status").read_text()
    return int(re.findall(rf"{field}:\s+(\d+)", status)[0]) * 1024 / 1e6


def main() -> None:
    """Runs one of the two."""
    parser = argparse.ArgumentParser(description=__doc__)
    runs = parser.add_subparsers(dest="run", required=True)
    loading = runs.add_parser("load")
    loading.add_argument("file", type=Path, help="JSON Lines with query, answer and passages")
    loading.add_argument("--verifier", choices=("standard", "fast"), default="standard")
    runs.add_parser("limits").set_defaults(verifier="fast")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        redis = RedisServer(Path(folder))
        stack.callback(redis.stop)
        env = {"GATE_REDIS_URL": redis.url, "GATE_VERIFIER": given.verifier, "GATE_DEADLINE": _DEADLINE}
        if given.run == "limits":
            # The gate inherits the cap.
            resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_CAP, _MEMORY_CAP))
        gate = stack.enter_context(GateServer(Path(folder) / "gate", env))
        kept = limits(gate) if given.run == "limits" else asyncio.run(load(gate, given.file))
    sys.exit(not kept)


if __name__ == "__main__":
    main()
