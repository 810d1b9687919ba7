"""Two real replicas and a Redis that fails."""

import signal
import stat
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.commands import commands
from tests.support.faults import Traffic, drained
from tests.support.receiver import Receiver
from tests.support.requests import ESCALATED, RELEASED
from tests.support.sentinel import PASSWORD, SENTINEL_PASSWORD, watched_redis
from tests.support.servers import GateServer, RedisServer, wait_for

INTACT = {"lost": 0, "duplicated": 0, "unreturned": 0}


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outages")
    with ExitStack() as running:
        redis = running.enter_context(RedisServer(folder / "redis", "--appendonly", "yes"))
        receiver = running.enter_context(Receiver())
        env = {"GATE_REDIS_URL": redis.url, **receiver.env}

        def start(name):
            return running.enter_context(GateServer(folder / name, env))

        yield SimpleNamespace(redis=redis, receiver=receiver, start=start, gates=[start("a"), start("b")])


@contextmanager
def failing(redis, how):
    client, process = redis.client, redis.process
    begin, end = {
        "away": (redis.stop, redis.start),
        "full": (lambda: client.config_set("maxmemory", 1), lambda: client.config_set("maxmemory", 0)),
        # It follows itself, so it never gets a master.
        "read-only": (
            lambda: client.replicaof("127.0.0.1", redis.port),
            lambda: client.replicaof("NO", "ONE"),
        ),
        "frozen": (lambda: process.send_signal(signal.SIGSTOP), lambda: process.send_signal(signal.SIGCONT)),
    }[how]
    begin()
    try:
        yield
    finally:
        end()


def decide(gate, body=RELEASED, key=None):
    headers = {"Idempotency-Key": key} if key else {}
    return gate.client.post("/v1/gate", json=body, headers=headers).raise_for_status().json()


def spool_files(gate):
    return [path for path in Path(gate.env["GATE_DATA_DIR"]).rglob("*") if path.is_file()]


def on_disk(gate):
    found = b""
    for path in spool_files(gate):
        if path.suffix != ".tmp":
            found += path.read_bytes()
    return found.decode(errors="replace")


@pytest.mark.parametrize("how", ["away", "full", "read-only", "frozen"])
def test_no_returned_decision_is_lost_or_doubled_while_redis_fails(rig, how):
    with ExitStack() as fault:
        traffic = Traffic(rig.gates).run(16, lambda: fault.enter_context(failing(rig.redis, how)), senders=4)
        late = decide(rig.gates[0], ESCALATED)
        for gate in rig.gates:
            assert gate.client.get("/readyz").status_code == 200
        gate = rig.gates[0]
        assert gate.client.get(f"/v1/decisions/{late['id']}").status_code == 503
        assert gate.metric("gate_spool_entries") > 0 < gate.metric("gate_spool_oldest_age_seconds")
        assert gate.metric("gate_redis_up") == (how in ("full", "read-only"))
        assert gate.metric("gate_redis_writable") == 0
        assert {stat.S_IMODE(path.stat().st_mode) for path in spool_files(gate)} == {0o600}
    drained(*rig.gates)
    assert (len(traffic.returned), traffic.count(gate)) == (16, INTACT)
    stored = rig.gates[1].client.get(f"/v1/decisions/{late['id']}").json()
    assert late.items() <= stored.items()
    assert stored["review"]["status"] == "pending"
    assert wait_for(lambda: rig.receiver.events("decision.escalated", late["id"]))
    assert gate.metric("gate_decisions_total") == len(gate.events("decision"))
    assert gate.metric("gate_spooled_total") == gate.metric("gate_spool_replayed_total")
    assert gate.metric("gate_spool_bytes") == 0 < gate.metric("gate_redis_memory_used_bytes")


def test_two_decisions_under_one_key_each_get_a_record_and_the_first_keeps_the_key(rig):
    one, two = rig.gates
    first = decide(one, key="before")
    with failing(rig.redis, "full"):
        assert decide(two, key="before") == first
    with failing(rig.redis, "away"):
        ids = [decide(gate, key=key)["id"] for gate in rig.gates for key in ("before", "during")]
    drained(one, two)
    assert [one.client.get(f"/v1/decisions/{id}").json()["id"] for id in ids] == ids
    assert decide(two, key="before") == first
    assert decide(two, key="during")["id"] in ids[1::2]


def test_erasure_reaches_redis_and_every_spool(rig):
    one, two = rig.gates
    word = "quokkaberry"
    body = ESCALATED | {"query": word, "answer": f"{ESCALATED['answer']} Ask {word}.", word: 1}

    def erase(id):
        return one.client.delete(f"/v1/decisions/{id}/text")

    stored = decide(one, body, key=word)["id"]
    lease = one.client.post(f"/v1/reviews/{stored}/claim", json={"reviewer": "r"}).json()["lease"]
    for path, given in {
        f"reviews/{stored}/resolve": {"lease": lease, "action": "edit", "output": word, "note": word},
        f"decisions/{stored}/label": {"grounded": False, "reviewer": "r", "note": word},
        f"decisions/{stored}/feedback": {"signal": "helpful", "comment": word},
    }.items():
        one.client.post(f"/v1/{path}", json=given).raise_for_status()
    with failing(rig.redis, "away"):
        during = decide(one, body)["id"]
        assert word in on_disk(one)
        reply = erase(during)
        assert reply.status_code == 503
        assert "erased from this replica's spool, but copies in Redis" in reply.json()["detail"]
        assert word not in on_disk(one)
    drained(one)
    with failing(rig.redis, "full"):
        here, there = decide(one, body)["id"], decide(two, body)["id"]
        assert word in on_disk(two)
        assert [erase(id).status_code for id in (stored, here, there)] == [204, 204, 404]
        assert word not in on_disk(one)
        wait_for(lambda: word not in on_disk(two))
    drained(one, two)
    for id in (stored, during, here, there):
        assert one.client.get(f"/v1/decisions/{id}").json()["text_available"] is False
    assert word not in rig.redis.dump("") + one.logs() + two.logs()


def test_a_killed_replicas_spool_is_drained_and_one_that_starts_without_redis_serves(
    rig, tmp_path, monkeypatch, capsys
):
    victim, survivor = rig.gates
    monkeypatch.setenv("GATE_REDIS_URL", rig.redis.url)
    with commands(tmp_path, monkeypatch, capsys) as command:
        drain = ("drain", "--json", "--data-dir", victim.env["GATE_DATA_DIR"], "--timeout")
        with failing(rig.redis, "away"):
            traffic = Traffic(rig.gates).run(40, victim.process.kill, senders=4)
            stuck = command(*drain, 0.1)
            assert (stuck.status, stuck.json["error"]) == (1, "ConnectionError")
            rig.gates[0] = newcomer = rig.start("c")
            made_alone = decide(newcomer)["id"]
        done = command(*drain, 30)
    assert (done.status, done.json["replayed"], done.json["left"]) == (0, stuck.json["left"], 0)
    drained(newcomer, survivor)
    counts = traffic.count(survivor)
    assert (len(traffic.returned), counts["lost"], counts["duplicated"]) == (40, 0, 0)
    ids = (made_alone, decide(newcomer)["id"], decide(survivor)["id"])
    assert len({survivor.client.get(f"/v1/decisions/{id}").json()["query_hash"] for id in ids}) == 1


def test_a_full_spool_refuses_and_a_sentinel_failover_over_tls_keeps_serving(tmp_path):
    with (
        watched_redis(tmp_path) as redis,
        GateServer(tmp_path / "gate", redis.env | {"GATE_SPOOL_BYTES": 40_000}) as gate,
    ):
        ids = []
        with failing(redis.master, "full"):
            while (reply := gate.client.post("/v1/gate", json=RELEASED)).status_code == 200:
                ids.append(reply.json()["id"])
            assert (reply.status_code, reply.headers["Retry-After"]) == (503, "1")
            assert "spool_bytes" in reply.json()["detail"]
            assert gate.client.get("/readyz").status_code == 503
            assert 20_000 < gate.metric("gate_spool_bytes") <= 40_000
        drained(gate)
        wait_for(lambda: redis.replica.client.exists(*(f"gate:record:{id}" for id in ids)) == len(ids))
        redis.master.process.kill()
        ids += [decide(gate)["id"] for _ in range(2)]
        drained(gate)
        ids.append(decide(gate)["id"])
        assert redis.replica.client.exists(*(f"gate:record:{id}" for id in ids)) == len(ids)
        assert gate.metric("gate_decisions_total") == len(ids)
        assert PASSWORD not in gate.logs()
        assert SENTINEL_PASSWORD not in gate.logs()
