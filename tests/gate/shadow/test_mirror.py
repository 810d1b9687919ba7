import json

import httpx
import pytest

from tests.support.nginx import NGINX, Backend, mirroring
from tests.support.requests import ESCALATED
from tests.support.servers import free_port, wait_for

pytestmark = pytest.mark.skipif(not NGINX, reason="nginx is not installed")
CALLER = {
    "Host": "shop.example",
    "Origin": "https://shop.example",
    "Authorization": "Bearer callers-secret",
    "Cookie": "session=callers-secret",
    "X-Api-Key": "callers-secret",
}


@pytest.fixture
def production():
    with Backend() as server:
        yield server


@pytest.fixture
def caller():
    with httpx.Client(headers=CALLER, trust_env=False, timeout=60) as client:
        yield client


def test_a_mirrored_request_gets_a_shadow_decision(tmp_path, production, caller, gate):
    request = ESCALATED | {"id": "through-nginx", "metadata": {"padding": "x" * 200_000}}
    with mirroring(tmp_path, production.server_port, gate.base_url.port) as (url, _):
        assert caller.post(url, json=request).status_code == 204
        [found] = wait_for(lambda: gate.get("/v1/decisions?request_id=through-nginx").json()["items"])
    assert (found["decision"], found["policy"]["mode"]) == ("escalate", "shadow")


def test_only_the_body_of_a_post_reaches_the_gate(tmp_path, production, caller):
    with Backend() as gate, mirroring(tmp_path, production.server_port, gate.server_port) as (url, _):
        caller.get(url)
        caller.post(f"{url}?token=callers-secret", content=iter([json.dumps(ESCALATED).encode()]))
        [(path, headers, body)] = wait_for(lambda: gate.requests)
    assert (path, json.loads(body), headers["Host"]) == ("/v1/shadow", ESCALATED, "localhost")
    assert {name.lower() for name in headers} == {"host", "content-type", "content-length"}
    assert production.requests[-1][1]["Authorization"] == CALLER["Authorization"]


def test_production_waits_for_no_timeout_of_a_stuck_gate(tmp_path, production, caller):
    with Backend() as gate, mirroring(tmp_path, production.server_port, gate.server_port) as (url, _):
        gate.answering.clear()
        assert [caller.post(url, json=ESCALATED).status_code for _ in range(3)] == [204] * 3
        # On one connection, a mirror that waited for the gate would have had to time out twice by now.
        assert "timed out" not in (tmp_path / "error.log").read_text()
        wait_for(lambda: len(gate.requests) == 3)


def test_production_serves_while_the_gate_is_down(tmp_path, production, caller):
    with mirroring(tmp_path, production.server_port, free_port()) as (url, _):
        assert [caller.post(url, json=ESCALATED).status_code for _ in range(3)] == [204] * 3
