"""Slow clients time out, and input past a limit is refused on every route."""

import json
import select
from contextlib import ExitStack, nullcontext, suppress

import pytest

from gate.intake import parse_json
from gate.refusal import Refusal
from gate.settings import Settings
from tests.support.requests import RELEASED
from tests.support.servers import wait_for
from tests.support.wire import connect, head, is_hung_up, post, reply

LIMIT = 4 * 1024 * 1024
PROBE = head("/healthz", "GET")


@pytest.fixture(scope="module")
def server(start_gate):
    return start_gate({"GATE_CLIENT_TIMEOUT": 0.5, "GATE_IDLE_TIMEOUT": 0.5})


@pytest.fixture(scope="module")
def body_routes(gate):
    paths = gate.get("/schema").json()["paths"]
    found = [path.replace("{id}", "0" * 32) for path in paths if "requestBody" in paths[path].get("post", {})]
    assert len(found) >= 10
    return found


@pytest.mark.parametrize(
    ("sent", "phase"), [(PROBE[:-2] + b"X-Slow: ", "headers"), (head(content_length=9999), "body")]
)
def test_a_dripping_request_gets_408(server, sent, phase):
    with connect(server, sent) as wire:
        while not select.select([wire], [], [], 0.3)[0]:
            wire.sendall(b"a")
        refused = reply(wire)
        assert (refused.status, refused.json["code"]) == (408, "request_timeout")
        assert is_hung_up(wire)
    assert server.metric("gate_client_timeouts_total", phase=phase) == 1


def test_silent_and_idle_connections_and_the_rest_of_a_refused_body_are_closed(server):
    with (
        connect(server) as silent,
        connect(server, PROBE) as idle,
        connect(server, head(content_length=10**9)) as refused,
    ):
        assert [reply(idle).status, reply(refused).status] == [200, 413]
        idle.sendall(b"\r\n")
        refused.sendall(b"more")
        assert all(map(is_hung_up, (silent, idle, refused)))


def test_a_client_that_never_reads_is_dropped_and_holds_no_place(server):
    stored = server.client.post("/v1/gate", json=RELEASED | {"metadata": {"padding": "x" * 1_000_000}}).json()
    with connect(server, head(f"/v1/decisions/{stored['id']}", "GET") * 20, buffer=1024):
        wait_for(lambda: server.metric("gate_client_timeouts_total", phase="reply") == 1)
        assert server.metric("gate_requests_in_flight") == 0
    assert not server.events("request_failed") + server.events("library")


def test_a_connection_serves_one_request_after_another(gate_server):
    with connect(gate_server) as wire:
        for sent, status in ((post(RELEASED), 200), (post({}, "/nowhere"), 404), (PROBE, 200)):
            wire.sendall(sent)
            assert reply(wire).status == status
        wire.sendall(head("/healthz", "GET", connection="close"))
        assert reply(wire).headers["Connection"] == "close"
        assert is_hung_up(wire)


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (head("/v1/decisions?reason=" + "a" * 1_000_000, "GET"), 414),
        (head(idempotency_key="a" * 70_000), 431),
        (PROBE[:-2] + b"X-Endless: " + b"a" * 2_000_000, 431),
        (head(**{f"x{n}": 1 for n in range(300)}), 431),
        (head(transfer_encoding="chunked") + b"0\r\nX-Trailer: " + b"a" * 2_000_000, 431),
        (head(transfer_encoding="chunked") + b"no size\r\n", 400),
        (b"\x16\x03\x01 not HTTP", 400),
        (head(content_length=2 * LIMIT, connection="close") + b" " * 2 * LIMIT, 413),
    ],
    ids=["query", "header", "endless", "many", "trailer", "chunk", "garbage", "closing"],
)
def test_what_is_too_large_or_not_http_gets_a_problem_document(gate_server, sent, status):
    with connect(gate_server, sent) as wire:
        refused = reply(wire)
    assert refused.status == refused.json["status"] == status


def test_an_ordinary_burst_is_not_shed(gate_server):
    with ExitStack() as stack:
        wires = [stack.enter_context(connect(gate_server, post(RELEASED))) for _ in range(64)]
        assert {reply(wire).status for wire in wires} == {200}


def test_a_flood_of_pipelined_requests_is_cut_off(gate_server):
    received = b""
    with suppress(ConnectionError), connect(gate_server, PROBE * 1000) as wire:
        while more := wire.recv(65536):
            received += more
    assert received.count(b"200 OK") < 1000


@pytest.mark.parametrize(
    ("body", "setting"),
    [
        (b" " * (LIMIT + 1), "max_body_bytes"),
        ([b" " * (LIMIT + 1)], "max_body_bytes"),
        (b'{"a":' + b"[" * 32 + b"]" * 32 + b"}", "max_nesting"),
        (b'{"a":' + b"[" * 1_000_000, "max_nesting"),
        (b'{"a":[' + b"[]," * 100_000 + b"[]]}", "max_containers"),
    ],
    ids=["announced", "chunked", "deep", "bottomless", "containers"],
)
def test_every_route_that_takes_a_body_names_the_limit(gate, body_routes, body, setting):
    for path in body_routes:
        assert f"`{setting}`" in gate.post(path, content=body).text, path


@pytest.mark.parametrize("path", ["/v1/gate", "/v1/shadow", "/v1/analyze"])
@pytest.mark.parametrize(
    ("fields", "setting"),
    [
        ({"passages": ["a"] * 501}, "max_passages"),
        ({"passages": [{}] * 100_001}, "max_passages"),
        ({"history": [{}] * 1001}, "max_history_turns"),
        ({"answer": "a" * 100_001}, "max_answer_chars"),
    ],
)
def test_every_route_that_takes_a_trace_names_the_limit(gate, path, fields, setting):
    refused = gate.post(path, content=json.dumps(RELEASED | fields))
    assert (refused.status_code, refused.json()["code"]) == (400, "over_limit")
    assert f"`{setting}`" in refused.json()["detail"]


@pytest.mark.parametrize("arrays", [99_998, 99_999])
def test_containers_are_counted_exactly_and_not_inside_strings(arrays):
    data = {"text": '[{\\"' * 100_000 + "\\", "arrays": [[]] * arrays}
    with pytest.raises(Refusal, match="max_containers") if arrays > 99_998 else nullcontext():
        assert parse_json(json.dumps(data).encode(), Settings()) == data
