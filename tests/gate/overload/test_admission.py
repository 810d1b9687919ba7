"""A full gate says so at once, and SIGTERM lets what it took on finish."""

import signal
import socket
import threading
from contextlib import ExitStack

import pytest

from tests.support.requests import RELEASED
from tests.support.scripted_llm import ScriptedLLM, approves
from tests.support.servers import wait_for
from tests.support.wire import connect, head, is_hung_up, post, reply

LARGE = RELEASED | {"metadata": {"padding": "x" * 200_000}}


@pytest.fixture(scope="module")
def llm():
    with ScriptedLLM() as server:
        yield server


@pytest.fixture
def judge_may_answer(llm):
    go = threading.Event()
    llm.script(lambda request: go.wait(60) and approves(request))
    yield go
    go.set()


@pytest.fixture(scope="module")
def server(start_gate, llm):
    bounds = {"GATE_MAX_IN_FLIGHT": 3, "GATE_MAX_IN_FLIGHT_BYTES": 200_000, "GATE_MAX_CONNECTIONS": 20}
    return start_gate(llm.env | bounds | {"GATE_JUDGE_DEADLINE": 30, "GATE_CLIENT_TIMEOUT": 60})


@pytest.fixture
def open_to():
    with ExitStack() as wires:
        yield lambda *arguments: wires.enter_context(connect(*arguments))


def refuses_connections(server):
    try:
        socket.create_connection(("127.0.0.1", server.client.base_url.port)).close()
    except ConnectionError:
        return True
    return False


def test_a_full_gate_refuses_before_the_body_and_still_answers_probes(server, llm, judge_may_answer, open_to):
    taken = [open_to(server, post(RELEASED)) for _ in range(3)]
    wait_for(lambda: len(llm.requests) == 3)

    refused = reply(open_to(server, head(content_length=100)))
    assert (refused.status, refused.json["code"], refused.headers["Retry-After"]) == (503, "overloaded", "1")
    assert server.client.get("/v1/decisions").status_code == 503
    assert [server.client.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    assert server.metric("gate_requests_in_flight") == 3
    assert server.metric("gate_requests_shed_total", cause="requests") == 2

    judge_may_answer.set()
    assert [reply(wire).json["decision"] for wire in taken] == ["release"] * 3
    assert server.metric("gate_requests_in_flight") == 0


def test_large_bodies_are_bounded_in_bytes_and_small_ones_still_pass(server, llm, judge_may_answer, open_to):
    first = open_to(server, post(LARGE))
    wait_for(lambda: llm.requests)
    announced = reply(open_to(server, head(content_length=200_000)))
    chunked = server.client.post("/v1/gate", content=iter([b" " * 200_000]))
    assert "max_in_flight_bytes" in announced.json["detail"]
    assert chunked.json() == announced.json
    assert reply(open_to(server, head(content_length=10**8))).status == 413

    small = open_to(server, post(RELEASED))
    wait_for(lambda: len(llm.requests) == 2)
    judge_may_answer.set()
    assert [reply(first).status, reply(small).status] == [200, 200]
    assert server.client.post("/v1/gate", json=LARGE).status_code == 200


@pytest.mark.parametrize("sent", [b"", b"POST /v1/ga", head(content_length=100) + b"{"])
def test_stalled_clients_hold_no_place_and_give_up_their_connections(server, judge_may_answer, open_to, sent):
    judge_may_answer.set()
    stalled = [open_to(server, sent) for _ in range(30)]
    assert reply(open_to(server, post(RELEASED))).json["decision"] == "release"
    assert all(map(is_hung_up, stalled[:10]))


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_finishes_and_records_what_is_in_flight(
    server, start_gate, redis_server, llm, judge_may_answer, open_to, workers
):
    if workers > 1:
        server = start_gate(llm.env | {"GATE_JUDGE_DEADLINE": 30}, arguments=["--workers", str(workers)])
    request = post(RELEASED)
    uploading = open_to(server, request[:-5])
    judged = [open_to(server, request) for _ in range(2)]
    idle = open_to(server, head("/healthz", "GET"))
    assert reply(idle).status == 200
    wait_for(lambda: len(llm.requests) == 2)

    server.process.send_signal(signal.SIGTERM)
    wait_for(lambda: refuses_connections(server))
    assert is_hung_up(idle)
    uploading.sendall(request[-5:])
    judge_may_answer.set()

    decisions = [reply(wire).json for wire in (*judged, uploading)]
    assert [decision["decision"] for decision in decisions] == ["release"] * 3
    assert server.process.wait(60) == 0
    stored = redis_server.dump(server.env["GATE_REDIS_PREFIX"])
    assert all(decision["id"] in stored for decision in decisions)
