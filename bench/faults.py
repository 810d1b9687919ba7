"""Breaks something during 2,000 requests to two replicas: `python -m bench.faults [FAULT...]`.

Exits 1 if a request is refused, or if a returned decision is duplicated or, but for a failover, lost.
"""

import argparse
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tests.support.faults import Traffic, drained
from tests.support.sentinel import watched_redis
from tests.support.servers import GateServer, RedisServer

_REQUESTS = 2000
# Slow enough that traffic goes on past the end of each fault.
_RATE = 80
_SECONDS = 10


class Rig:
    """Two replicas, each with a data folder of its own."""

    def __init__(self, folder: Path, stack: ExitStack, *, sentinel: bool) -> None:
        self._folder, self._stack = folder, stack
        if sentinel:
            watched = stack.enter_context(watched_redis(folder))
            self.redis, self._env = watched.master, watched.env
        else:
            self.redis = stack.enter_context(RedisServer(folder / "redis", "--appendonly", "yes"))
            self._env = {"GATE_REDIS_URL": self.redis.url}
        self.gates = [self.start(0), self.start(1)]

    def start(self, number: int) -> Any:
        """A replica, on the folder of any earlier one with this number."""
        return self._stack.enter_context(GateServer(self._folder / f"gate{number}", self._env))


def kill_replica(rig: Rig) -> None:
    """`kill -9` of a replica, which is then started again."""
    rig.gates[0].process.kill()
    rig.gates[0] = rig.start(0)


def stop_redis(rig: Rig) -> None:
    """Redis is shut down, and started from its append-only file."""
    rig.redis.stop()
    time.sleep(_SECONDS)
    rig.redis.start()


def freeze_redis(rig: Rig) -> None:
    """Redis keeps its connections open, and answers none."""
    rig.redis.process.send_signal(signal.SIGSTOP)
    time.sleep(_SECONDS)
    rig.redis.process.send_signal(signal.SIGCONT)


def fill_redis(rig: Rig) -> None:
    """The traffic itself takes Redis past `maxmemory`."""
    rig.redis.client.config_set("maxmemory", rig.redis.client.info("memory")["used_memory"] + 200_000)
    time.sleep(_SECONDS)
    rig.redis.client.config_set("maxmemory", 0)


def kill_spooling_replica(rig: Rig) -> None:
    """`kill -9` of a replica whose spool holds decisions."""
    rig.redis.stop()
    time.sleep(_SECONDS / 2)
    kill_replica(rig)
    rig.redis.start()


def fail_over(rig: Rig) -> None:
    """`kill -9` of the master, over TLS with passwords."""
    rig.redis.process.kill()


_FAULTS: dict[str, Callable[[Rig], None]] = {
    fault.__name__.replace("_", "-"): fault
    for fault in (kill_replica, stop_redis, freeze_redis, fill_redis, kill_spooling_replica, fail_over)
}


def measure(name: str) -> bool:
    """Prints one fault's figures, and says whether the promise held."""
    fault = _FAULTS[name]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        rig = Rig(Path(folder), stack, sentinel=fault is fail_over)
        traffic = Traffic(rig.gates).run(_REQUESTS, lambda: fault(rig), rate=_RATE)
        drained(*rig.gates)
        counts = traffic.count(rig.gates[1])
        replayed = sum(gate.metric("gate_spool_replayed_total") for gate in rig.gates)
    seconds = sorted(traffic.seconds)
    print(
        f"{name}: returned {len(traffic.returned)}, refused {len(traffic.refused)}, "
        f"resent {len(traffic.resent)}, replayed {replayed:.0f}, "
        + ", ".join(f"{what} {count}" for what, count in counts.items())
        + f"; p95 {1000 * seconds[int(0.95 * len(seconds))]:.0f} ms, longest {1000 * seconds[-1]:.0f} ms",
        flush=True,
    )
    bit = bool(traffic.resent if fault is kill_replica else replayed)
    kept = not counts["duplicated"] and (fault is fail_over or not counts["lost"])
    return bit and kept and len(traffic.returned) == _REQUESTS


def main() -> None:
    """Runs the named faults, or all."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", metavar="FAULT", help=", ".join(_FAULTS))
    names = parser.parse_args().faults or list(_FAULTS)
    if unknown := set(names) - set(_FAULTS):
        parser.error(f"unknown fault: {', '.join(unknown)}")
    sys.exit(not all(list(map(measure, names))))


if __name__ == "__main__":
    main()
