"""docs/rollout.md, run as written. The test is only the reader's traffic and the person who labels it."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.servers import GateServer, clean_environment, wait_for

BLOCKS = re.findall(
    r"```sh\n(.*?)```", (Path(__file__).parents[1] / "docs/rollout.md").read_text("utf-8"), re.S
)
GOOD, BAD = 80, 8


def write_traffic(path):
    passages = [f"Refunds are accepted within {days} days." for days in range(2, 2 + GOOD + BAD)]
    answers = passages[:GOOD] + ["Refunds are accepted within 999 days."] * BAD
    rows = ({"answer": answer, "passages": [text]} for answer, text in zip(answers, passages, strict=True))
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def fill_in(path):
    with path.open(encoding="utf-8-sig", newline="") as sheet:
        rows = [
            row | {"grounded": "no" if "999" in row["answer"] else "yes"} for row in csv.DictReader(sheet)
        ]
    with path.open("w", encoding="utf-8", newline="") as sheet:
        writer = csv.DictWriter(sheet, rows[0])
        writer.writeheader()
        writer.writerows(rows)


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_page_leads_from_shadow_traffic_to_an_enforced_certificate(tmp_path, redis_server):
    store = {"GATE_REDIS_URL": redis_server.url, "GATE_REDIS_PREFIX": f"{uuid.uuid4().hex}:"}
    environment = clean_environment(**store, PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    write_traffic(tmp_path / "traffic.jsonl")
    url, printed = "", {}
    with ExitStack() as serving:
        for block in BLOCKS:
            if block == "gate serve\n":
                serving.close()
                url = (server := serving.enter_context(GateServer(tmp_path, store))).url
                continue
            command = ["bash", "-ec", block.replace("http://127.0.0.1:8000", url)]
            done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, block + done.stderr
            printed |= dict.fromkeys(re.findall(r"/v1/\w+|gate [a-z]+", block), done.stdout)
            if "/v1/shadow" in block:
                wait_for(lambda s=server: s.client.get("/v1/stats").json()["sample"]["size"] == GOOD + BAD)
            if "gate export" in block:
                fill_in(tmp_path / "sample.csv")
        (status,) = server.client.get("/v1/stats").json()["certificates"]

    rate = json.loads(printed["/v1/stats"])["false_release"]
    assert (rate["labelled"], rate["bad"]) == (GOOD, 0)
    assert f"of {GOOD + BAD} decisions would flip" in printed["gate replay"]
    decision = json.loads(printed["/v1/gate"])
    assert f"threshold = {decision['policy']['threshold']}" in printed["gate calibrate"]
    assert status["applied"] and not status["void"] and not decision["deliver"]
    assert [item["id"] for item in json.loads(printed["/v1/reviews"])["items"]] == [decision["id"]]
