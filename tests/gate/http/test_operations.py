import re

import pytest

from tests.support.requests import RELEASED
from tests.support.servers import RedisServer


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.rebound.example:8000"},
        {"Origin": "https://page.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_reaches_only_the_probes(gate, headers):
    assert gate.post("/v1/gate", json=RELEASED, headers=headers).status_code == 403
    for path, status in {
        "/v1/decisions": 403,
        "/metrics": 403,
        "/schema": 403,
        "/healthz": 200,
        "/readyz": 200,
    }.items():
        assert gate.get(path, headers=headers).status_code == status


@pytest.mark.parametrize("host", ["localhost:8000", "[::1]:8000", "127.0.0.1"])
def test_this_machines_names_and_the_gates_own_origin_pass(gate, host):
    assert gate.get("/v1/decisions", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


def test_with_no_spool_no_decision_is_returned_while_redis_is_full_or_away(start_gate, tmp_path):
    redis = RedisServer(tmp_path)
    try:
        server = start_gate({"GATE_REDIS_URL": redis.url, "GATE_SPOOL_BYTES": "0"})
        gate = server.client

        def statuses():
            answers = gate.post("/v1/gate", json=RELEASED), gate.get("/readyz"), gate.get("/healthz")
            return [answer.status_code for answer in answers]

        stored = gate.post("/v1/gate", json=RELEASED).json()
        redis.client.config_set("maxmemory", 1)
        assert statuses() == [503, 503, 200]
        assert gate.delete(f"/v1/decisions/{stored['id']}/text").status_code == 204
        redis.stop()
        assert statuses() == [503, 503, 200]
        assert gate.get("/v1/decisions").headers["Retry-After"] == "1"
        redis.start()
        assert statuses() == [200, 200, 200]
        assert server.metric("gate_decisions_total") == len(server.events("decision")) == 2
    finally:
        redis.stop()


def test_the_schema_resolves_and_its_examples_are_what_the_gate_answers(gate):
    response = gate.get("/schema")
    document = response.json()
    assert set(re.findall(r'#/components/schemas/([^"]+)', response.text)) <= set(
        document["components"]["schemas"]
    )
    operation = document["paths"]["/v1/gate"]["post"]
    request = operation["requestBody"]["content"]["application/json"]["example"]
    example = operation["responses"]["200"]["content"]["application/json"]["example"]
    answer = gate.post("/v1/gate", json=request).json()
    assert answer.keys() == example.keys()
    assert (answer["decision"], answer["output"]) == (example["decision"], example["output"])
    problem = operation["responses"]["400"]["content"]["application/problem+json"]["example"]
    assert gate.post("/v1/gate", json={}).json() == problem
