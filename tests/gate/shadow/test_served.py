"""`/v1/shadow`, `gate worker` and `gate set-aside` as real processes."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.commands import commands
from tests.support.requests import ESCALATED, HELD, RELEASED
from tests.support.scripted_llm import ScriptedLLM, approves, asked, fails
from tests.support.servers import GateServer, wait_for

ROOM = 40


@pytest.fixture(scope="module")
def door(start_gate):
    """A gate that only queues. Each test leaves its queue empty."""
    env = {"GATE_SHADOW_IN_SERVE": "false", "GATE_SHADOW_QUEUE_ENTRIES": ROOM}
    return start_gate(env | {"GATE_SHADOW_QUEUE_BYTES": 50_000}, "[policies.trial]")


def shared_with(door):
    return {name: door.env[name] for name in ("GATE_REDIS_URL", "GATE_REDIS_PREFIX")}


def queue(gate, request=RELEASED, **options):
    response = gate.post("/v1/shadow", json=request, **options)
    assert (response.status_code, response.json()["status"]) == (202, "queued")
    assert response.headers["Location"] == f"/v1/decisions/{response.json()['id']}"
    return response.json()["id"]


def decided(gate, id):
    wait_for(lambda: gate.get(f"/v1/decisions/{id}").json().get("code") != "still_queued")
    return gate.get(f"/v1/decisions/{id}").raise_for_status().json()


def erase(gate, *ids):
    assert {gate.delete(f"/v1/decisions/{id}/text").status_code for id in ids} == {204}


@pytest.mark.parametrize("request_", [RELEASED, HELD, ESCALATED])
def test_a_shadow_decision_is_the_inline_one_but_always_delivers_and_is_not_reviewed(gate, request_):
    body = json.dumps(request_ | {"surplus": "é"}, ensure_ascii=False).encode("utf-16")
    inline = gate.post("/v1/gate", content=body).json()
    shadow = decided(gate, gate.post("/v1/shadow", content=body).json()["id"])
    for field in ("decision", "reasons", "claims", "sufficiency_score", "ignored_fields"):
        assert shadow[field] == inline[field]
    assert (shadow["policy"]["mode"], shadow["deliver"], shadow["review"]) == ("shadow", True, None)
    assert shadow["policy"]["scorer_version"] == inline["policy"]["scorer_version"]


@pytest.mark.parametrize(
    "body", [b"{", b"[]", b"{}", b'{"answer": "", "policy": "x"}', b" " * 5_000_000], ids=len
)
def test_bad_input_is_refused_as_it_is_inline(gate, body):
    shadow, inline = (gate.post(path, content=body) for path in ("/v1/shadow", "/v1/gate"))
    assert shadow.status_code in (400, 413)
    assert shadow.json() == inline.json()


def test_an_idempotency_key_queues_once_and_never_gives_an_inline_caller_a_shadow_decision(gate):
    headers = {"Idempotency-Key": "mirrored"}
    with ThreadPoolExecutor(4) as pool:
        [id] = set(pool.map(lambda _: queue(gate, ESCALATED, headers=headers), range(4)))
    decided(gate, id)
    assert queue(gate, ESCALATED, headers=headers) == id
    assert gate.post("/v1/shadow", json=RELEASED, headers=headers).status_code == 409
    assert gate.post("/v1/gate", json=ESCALATED, headers=headers).json()["deliver"] is False


def test_a_full_queue_refuses_and_keeps_what_it_accepted(door):
    gate, big = door.client, RELEASED | {"query": "é" * 20_000}
    ids = [queue(gate, big)]
    assert gate.post("/v1/shadow", json=big).status_code == 429
    assert gate.post("/v1/shadow", json=RELEASED | {"query": "x" * 50_000}).json()["code"] == "too_large"
    ids += [queue(gate) for _ in range(ROOM - 1)]
    full = gate.post("/v1/shadow", json=RELEASED)
    assert (full.status_code, full.json()["code"], full.headers["Retry-After"]) == (429, "queue_full", "1")
    assert door.metric("gate_shadow_dropped_total", cause="full") == 3
    assert door.metric("gate_shadow_queue_length") == ROOM
    assert door.metric("gate_shadow_lag_seconds") > 0
    assert {gate.get(f"/v1/decisions/{id}").json()["code"] for id in ids} == {"still_queued"}
    erase(gate, *ids)
    assert [door.metric(f"gate_shadow_{name}") for name in ("queue_bytes", "lag_seconds")] == [0, 0]


def test_a_queued_request_can_be_erased_even_when_redis_is_full(door, redis_server):
    id = queue(door.client, RELEASED | {"query": "quokkaberry"})
    assert "quokkaberry" in redis_server.dump(door.env["GATE_REDIS_PREFIX"])
    redis_server.client.config_set("maxmemory", 1)
    try:
        assert door.client.post("/v1/shadow", json=RELEASED).status_code == 503
        erase(door.client, id, id)
    finally:
        redis_server.client.config_set("maxmemory", 0)
    assert "quokkaberry" not in redis_server.dump(door.env["GATE_REDIS_PREFIX"])
    assert "erased" in door.client.get(f"/v1/decisions/{id}").json()["detail"]


def test_a_killed_workers_requests_get_one_record_each_and_a_failing_one_is_set_aside(
    door, redis_server, tmp_path, monkeypatch, capsys
):
    gate, prefix, stuck = door.client, door.env["GATE_REDIS_PREFIX"], threading.Event()
    ids = [queue(gate, RELEASED | {"id": "killed"}) for _ in range(30)]
    unknown_to_workers = queue(gate, RELEASED | {"policy": "trial", "query": "quokkaberry"})
    with ScriptedLLM() as llm:
        env = shared_with(door) | llm.env | {"GATE_SHADOW_LEASE_SECONDS": 0.3, "GATE_JUDGE_DEADLINE": 30}
        llm.script(*[approves] * 10, lambda request: stuck.wait(60) and approves(request))
        with GateServer(tmp_path / "first", env, subcommand="worker") as first:
            wait_for(lambda: len(llm.requests) == 10 + 8)
            first.process.kill()
        stuck.set()
        with GateServer(tmp_path / "second", env | {"GATE_JUDGE": "local"}, subcommand="worker") as second:
            wait_for(
                lambda: second.events("shadow_set_aside") and not door.metric("gate_shadow_queue_length")
            )
            wait_for(lambda: len(redis_server.client.xinfo_consumers(f"{prefix}shadow:queue", "workers")) < 2)
            assert second.metric("gate_decisions_total", mode="shadow") == 20
            assert second.metric("gate_shadow_failures_total") == 3
            assert second.metric("gate_shadow_set_aside_length") == 1
            assert second.client.get("/readyz", headers={"Host": "pod.example"}).status_code == 200
            assert second.client.get("/v1/decisions").status_code == 404
            assert second.stop() == 0
    stored = gate.get("/v1/decisions?request_id=killed").json()["items"]
    for found in (stored, first.events("decision") + second.events("decision")):
        assert sorted(one["id"] for one in found) == sorted(ids)
    assert redis_server.client.keys(f"{prefix}shadow:request:*") == [
        f"{prefix}shadow:request:{unknown_to_workers}"
    ]
    assert "quokkaberry" not in second.logs()

    assert gate.get(f"/v1/decisions/{unknown_to_workers}").json()["code"] == "set_aside"
    for name, value in shared_with(door).items():
        monkeypatch.setenv(name, value)
    with commands(tmp_path, monkeypatch, capsys) as run:
        assert run("set-aside", "--json").json["cause"] == "unknown_policy"
        assert run("set-aside", "--drop", unknown_to_workers, "mistyped").status == 2
        assert run("set-aside", "--retry", "--json").json["status"] == "queued"
        assert run("set-aside").out == "No shadow request is set aside.\n"
    assert gate.get(f"/v1/decisions/{unknown_to_workers}").json()["code"] == "still_queued"
    erase(gate, unknown_to_workers)


def test_sampled_traffic_leaves_the_inline_judge_alone_and_drains_on_sigterm(start_gate, redis_server):
    gate_is_stopping = threading.Event()

    def judge(request):
        if asked(request)["query"] == "slow":
            gate_is_stopping.wait(60)
        return fails(503) if asked(request)["query"] == "outage" else approves(request)

    with ScriptedLLM() as llm:
        llm.script(judge)
        limits = {"GATE_JUDGE_MAX_IN_FLIGHT": 1, "GATE_JUDGE_BREAKER_FAILURES": 1, "GATE_JUDGE_DEADLINE": 30}
        server = start_gate(
            llm.env | limits | {"GATE_SHADOW_SAMPLE_RATE": 0.5, "GATE_JUDGE_BREAKER_COOLDOWN": 0.5}
        )
        gate, replies = server.client, []

        def queue_sampled(query):
            while True:
                headers = {"Idempotency-Key": str(len(replies))}
                reply, again = (
                    gate.post("/v1/shadow", json=RELEASED | {"query": query}, headers=headers) for _ in "12"
                )
                assert reply.json() == again.json()
                replies.append((reply.status_code, reply.json()["status"]))
                if id := reply.json()["id"]:
                    return id

        while (200, "sampled_out") not in replies:
            assert decided(gate, queue_sampled("fine"))["judge"]["error"] is None
        assert server.metric("gate_shadow_accepted_total") == replies.count((202, "queued"))
        assert server.metric("gate_shadow_dropped_total", cause="sampled_out") > 0

        assert decided(gate, queue_sampled("outage"))["judge"]["error"] == "http_503"
        assert gate.post("/v1/gate", json=RELEASED).json()["judge"]["error"] is None
        wait_for(lambda: decided(gate, queue_sampled("fine"))["judge"]["error"] is None)

        slow = queue_sampled("slow")
        wait_for(lambda: asked(llm.requests[-1])["query"] == "slow")
        assert gate.post("/v1/gate", json=RELEASED).json()["judge"]["error"] is None
        server.process.terminate()
        threading.Timer(0.5, gate_is_stopping.set).start()
        assert server.process.wait(60) == 0
    assert (server.events("decision")[-1]["id"], server.events("decision")[-1]["decision"]) == (
        slow,
        "release",
    )
    assert redis_server.client.xlen(f"{server.env['GATE_REDIS_PREFIX']}shadow:queue") == 0
