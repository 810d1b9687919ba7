"""Sends the project's model-written cases through a gate's own routes."""

import json
import random
import time
from collections import defaultdict
from collections.abc import Iterator
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

from bench.data import Row, read_rows, scenario_rows
from gate.evaluation.samples import GOLDEN

BY = "model-labelled"
_FAULTY = 0.2
_LABELLED = 0.75
_REQUEST = ("query", "passages", "answer", "history", "risk_level", "policy")


def examples(count: int) -> list[Row]:
    """The golden set and one answer from each scenario, shuffled. Most are grounded, as in real traffic."""
    chance = random.Random(0)
    scenarios: dict[str, list[Row]] = defaultdict(list)
    for row in scenario_rows():
        scenarios[row["group"]].append(row)
    chosen = read_rows(GOLDEN)[: count // 2]
    for rows in chance.sample(list(scenarios.values()), count - len(chosen)):
        grounded = chance.random() >= _FAULTY
        chosen.append(chance.choice([row for row in rows if row["grounded"] == grounded] or rows))
    return chance.sample(chosen, count)


class Traffic:
    """A client of one gate."""

    def __init__(self, url: str) -> None:
        self._address = urlsplit(url).netloc
        self._sent: dict[str, Row] = {}
        self._offered: set[str] = set()

    def send(self, rows: list[Row]) -> None:
        """One in four inline, and the rest mirrored. Returns once all are decided."""
        for row in rows:
            number = len(self._sent)
            request = {name: row[name] for name in _REQUEST if name in row} | {"id": f"demo-{number + 1}"}
            self._sent[self._call("/v1/shadow" if number % 4 else "/v1/gate", request)["id"]] = row
        give_up = time.monotonic() + 300
        while self._sent.keys() - {one["id"] for one in self._decisions()}:
            if time.monotonic() > give_up:
                raise TimeoutError("the mirrored requests were not all decided")
            time.sleep(0.2)

    def label(self) -> None:
        """Most of the audit sample, with what each case was written to be. The rest is left for a person."""
        sample = [one["id"] for one in self._decisions() if one["sampled"] and one["id"] in self._sent]
        fresh = [decision_id for decision_id in sample if decision_id not in self._offered]
        self._offered.update(fresh)
        for decision_id in fresh[: round(len(fresh) * _LABELLED)]:
            label = {"grounded": self._sent[decision_id]["grounded"], "reviewer": BY}
            self._call(f"/v1/decisions/{decision_id}/label", label)

    def review(self) -> None:
        """Resolves every third item, so that the queue has both a backlog and a past."""
        for item in self._call("/v1/reviews?limit=500")["items"][2::3]:
            # The console is already open, so a person may hold the item.
            if item["status"] == "pending" and (row := self._sent.get(item["id"])):
                lease = self._call(f"/v1/reviews/{item['id']}/claim", {"reviewer": BY})["lease"]
                action = "approve" if row["grounded"] else "reject"
                self._call(f"/v1/reviews/{item['id']}/resolve", {"lease": lease, "action": action})

    def _decisions(self) -> Iterator[Row]:
        cursor = ""
        while True:
            page = self._call(f"/v1/decisions?limit=500{cursor}")
            yield from page["items"]
            if page["next_cursor"] is None:
                return
            cursor = f"&cursor={page['next_cursor']}"

    def _call(self, path: str, body: Row | None = None) -> Any:
        connection = HTTPConnection(self._address, timeout=60)
        try:
            headers = {"Content-Type": "application/json"}
            connection.request("POST" if body else "GET", path, json.dumps(body) if body else None, headers)
            reply = connection.getresponse()
            data = json.load(reply)
        finally:
            connection.close()
        if reply.status >= 400:
            raise ConnectionError(f"{path}: {data['detail']}")
        return data
