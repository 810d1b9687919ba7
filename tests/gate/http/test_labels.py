import pytest

from tests.support.requests import ESCALATED, RELEASED
from tests.support.servers import GateServer, RedisServer, run_gate


@pytest.fixture(scope="module")
def server(start_gate):
    return start_gate({"GATE_SAMPLE_RATE": 1})


def labelled(server, request, **label):
    path = f"/v1/decisions/{server.client.post('/v1/gate', json=request).json()['id']}"
    assert server.client.post(f"{path}/label", json={"reviewer": "team"} | label).status_code == 200
    return path


def test_the_rate_is_unknown_until_labels_move_it_and_a_certificate_shows(server, tmp_path):
    server.client.post("/v1/gate", json=RELEASED)
    unknown = {"labelled": 0, "bad": 0, "rate": None, "lower": None, "upper": None}
    assert server.client.get("/v1/stats").json()["false_release"] == unknown
    assert "gate_false_release_rate{" not in server.client.get("/metrics").text
    for grounded in (False, *[True] * 19):
        labelled(server, RELEASED, grounded=grounded)
    labelled(server, ESCALATED, grounded=False, expected_decision="escalate")
    found = server.client.get("/v1/stats", params={"policy": "default", "by": "mode"}).json()
    expected = {"labelled": 20, "bad": 1, "rate": 0.05, "lower": 0.0013, "upper": 0.2487}
    assert found["false_release"] == found["groups"][0]["false_release"] == pytest.approx(expected, abs=1e-4)
    assert server.metric("gate_false_release_rate", policy="default", mode="enforce") == 0.05
    assert server.metric("gate_decision_recall", decision="escalate", against="grounded") == 0.5
    assert server.metric("gate_audit_sample", state="unlabelled") == 1
    assert run_gate("calibrate", "--target", "0.3", cwd=tmp_path, env=server.env).returncode == 0
    assert server.metric("gate_certificate_void", policy="default") == 0
    assert server.client.get("/v1/stats").json()["certificates"][0]["certificate"]["target"] == 0.3


def test_a_note_is_erased_with_the_text_and_none_is_kept_afterwards(server, redis_server):
    path = labelled(server, RELEASED | {"policy": "regulated"}, grounded=True, note="private words")
    assert server.client.get(path).json()["label"]["note"] == "private words"
    server.client.delete(f"{path}/text")
    again = {"grounded": False, "reviewer": "second", "note": "private words"}
    assert server.client.post(f"{path}/label", json=again).json()["note"] is None
    assert [one["reviewer"] for one in server.client.get(f"{path}/label").json()["items"]] == [
        "team",
        "second",
    ]
    assert "private words" not in redis_server.dump(server.env["GATE_REDIS_PREFIX"]) + server.logs()
    (listed,) = server.client.get("/v1/labels", params={"policy": "regulated"}).json()["items"]
    assert path.endswith(listed["id"])


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"grounded": True, "reviewer": "team"}, 404, "no decision"),
        ({"reviewer": "team"}, 400, "`grounded`"),
        ({"grounded": True, "reviewer": " "}, 400, "`reviewer`"),
        ({"grounded": True, "reviewer": "team", "expected": "hold"}, 400, "Unknown field"),
    ],
)
def test_a_bad_label_names_its_cause(server, body, status, cause):
    refused = server.client.post("/v1/decisions/unknown/label", json=body)
    assert refused.status_code == status and cause in refused.json()["detail"]


def test_a_bad_statistics_query_is_refused_and_the_schema_lists_the_good_ones(server):
    for query in ("by=year", "polcy=default", "since=soon"):
        assert server.client.get(f"/v1/stats?{query}").status_code == 400
    parameters = server.client.get("/schema").json()["paths"]["/v1/stats"]["get"]["parameters"]
    assert {"by", "since"} < {one["name"] for one in parameters}


def test_a_scrape_works_while_redis_is_away(tmp_path):
    redis = RedisServer(tmp_path)
    try:
        with GateServer(tmp_path / "gate", {"GATE_REDIS_URL": redis.url}) as server:
            assert server.metric("gate_collector_up", collector="statistics") == 1
            redis.stop()
            assert server.metric("gate_collector_up", collector="statistics") == 0
            assert server.metric("gate_decisions_total") == 0
            assert server.client.get("/v1/stats").status_code == 503
    finally:
        redis.stop()
