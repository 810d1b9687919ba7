"""No secret and no user text in logs, metrics or refusals, in good times or bad."""

import base64

from tests.support.access import CONFIG, ENV, TOKENS, bearer, log_in
from tests.support.receiver import SECRET, Receiver
from tests.support.servers import GateServer, RedisServer, wait_for

PASSWORD = "redis-MARKER"
CASE = {
    "id": "id-MARKER",
    "query": "How long is the MARKER window?",
    "answer": "MARKER refunds are accepted within 30 days.",
    "passages": ["MARKER refunds are accepted within 14 days."],
}


def test_markers_reach_neither_logs_nor_metrics(tmp_path):
    redis = RedisServer(tmp_path)
    redis.client.config_set("requirepass", PASSWORD)
    secrets = {
        "GATE_REDIS_URL": redis.url.replace("//", f"//:{PASSWORD}@"),
        "GATE_HASH_KEY": "hash-key-MARKER-0123",
    }
    try:
        with Receiver([500]) as hook:
            env = ENV | secrets | hook.env | {"GATE_WEBHOOK_URL": f"{hook.url}/MARKER"}
            with GateServer(tmp_path / "gate", env, CONFIG) as gate:
                seen = _use(gate)
                wait_for(lambda: hook.requests)
                stored = redis.dump("gate:")
                assert [name for name, token in TOKENS.items() if token in stored] == []
                # From here on, Redis refuses the gate's password.
                redis.client.config_set("requirepass", "another")
                redis.client.client_kill_filter(_type="normal")
                refused = gate.client.get("/v1/stats", headers=bearer("ana"))
                assert refused.status_code == 503
                metrics = gate.client.get("/metrics", headers=bearer("metrics")).text
    finally:
        redis.stop()
    assert gate.events("decision") and gate.events("login") and gate.events("store_unavailable")
    assert 'gate_request_errors_total{code="unauthorized"} 3.0' in metrics
    written = gate.logs() + metrics + refused.text + "".join(seen["refusals"])
    key = SECRET.removeprefix("whsec_")
    for marker in ("MARKER", key, base64.b64decode(key).decode(), seen["session"]):
        assert marker not in written


def _use(gate):
    for path in ("/v1/gate", "/v1/shadow", "/v1/analyze"):
        headers = bearer("shop") | {"Idempotency-Key": f"MARKER{path}"}
        assert gate.client.post(path, json=CASE, headers=headers).is_success
    refusals = [
        gate.client.post("/v1/gate", json=CASE, headers={"Authorization": f"Bearer {TOKENS['shop']}x"}),
        gate.client.get("/v1/stats", params={"token": TOKENS["admin"]}),
        gate.client.post("/v1/gate", json=CASE, headers=bearer("ana")),
        gate.client.post("/v1/gate", json=CASE | {"policy": "MARKER"}, headers=bearer("shop")),
    ]
    assert [one.status_code for one in refusals] == [401, 401, 403, 400]
    # Its first page is refused, and leads to the login.
    visitor = log_in(gate.url, "ana")
    return {"refusals": [one.text for one in refusals], "session": visitor.client.cookies["gate_session"]}
