"""Traffic to several replicas while something breaks, and the count of what became of it."""

import itertools
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import httpx

from tests.support.requests import ESCALATED, RELEASED
from tests.support.servers import wait_for


@dataclass
class Traffic:
    """Each request has an Idempotency-Key, and goes to the next replica if its connection fails."""

    gates: list
    returned: list = field(default_factory=list)
    refused: list = field(default_factory=list)
    resent: list = field(default_factory=list)
    seconds: list = field(default_factory=list)

    def run(self, requests, fault, *, senders=8, rate=None):
        """`fault()` runs beside the requests, once a quarter of them are answered."""
        numbers, lock, started = itertools.count(), threading.Lock(), time.monotonic()

        def send_many():
            with httpx.Client(timeout=60, trust_env=False) as client:
                while True:
                    with lock:
                        number = next(numbers)
                    if number >= requests:
                        return
                    time.sleep(max(0, started + number / rate - time.monotonic()) if rate else 0)
                    self._send(client, number)

        with ThreadPoolExecutor(senders) as pool:
            sending = [pool.submit(send_many) for _ in range(senders)]
            wait_for(lambda: len(self.seconds) >= requests // 4, 300)
            fault()
            for one in sending:
                one.result()
        return self

    def _send(self, client, number):
        body = (ESCALATED if number % 4 == 0 else RELEASED) | {"id": f"{id(self)}-{number}"}
        started = time.monotonic()
        for turn in range(len(self.gates)):
            url = self.gates[(number + turn) % len(self.gates)].url
            try:
                reply = client.post(f"{url}/v1/gate", json=body, headers={"Idempotency-Key": body["id"]})
            except httpx.TransportError:
                self.resent.append(number)
                continue
            if reply.status_code == 200:
                self.returned.append(reply.json()["id"])
            else:
                self.refused.append(reply.status_code)
            break
        self.seconds.append(time.monotonic() - started)

    def count(self, gate):
        """By what `gate` lists: returned decisions with no record, with several, and records nobody got."""
        stored = Counter(one["id"] for one in pages(gate, "/v1/decisions") if self._ours(one))
        return {
            "lost": len(set(self.returned) - set(stored)),
            "duplicated": sum(n > 1 for counts in (stored, Counter(self.returned)) for n in counts.values()),
            "unreturned": len(set(stored) - set(self.returned)),
        }

    def _ours(self, item):
        return (item["request_id"] or "").startswith(f"{id(self)}-")


def pages(gate, path):
    query = {"limit": 200}
    while True:
        page = gate.client.get(path, params=query).raise_for_status().json()
        yield from page["items"]
        if not page["next_cursor"]:
            return
        query["cursor"] = page["next_cursor"]


def drained(*gates):
    """Waits until each has an empty spool, and a Redis that takes writes."""
    for gate in gates:
        wait_for(
            lambda gate=gate: gate.metric("gate_redis_writable") and not gate.metric("gate_spool_entries")
        )
