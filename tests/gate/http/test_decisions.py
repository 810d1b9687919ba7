import pytest

from tests.support.requests import ESCALATED, HELD, RELEASED


@pytest.fixture(scope="module")
def server(start_gate):
    server = start_gate(config='sample_rate = 1\nlog_rationale = true\n[policies.trial]\nmode = "shadow"')
    for name, body in {
        "a": RELEASED | {"retrieval_set_id": "set-1"},
        "b": HELD,
        "c": ESCALATED,
        "d": ESCALATED | {"policy": "trial"},
    }.items():
        server.client.post("/v1/gate", json=body | {"id": name}).raise_for_status()
    return server


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", "dcba"),
        ("decision=escalate", "dc"),
        ("decision=escalate&mode=enforce", "c"),
        ("decision=hold&sampled=true", "b"),
        ("sampled=false", ""),
        ("reason=empty_answer", "b"),
        ("policy=trial", "d"),
        ("request_id=c", "c"),
        ("retrieval_set_id=set-1", "a"),
        ("query_hash=0", ""),
        ("since=2020-01-01", "dcba"),
        ("until=2020-01-01", ""),
        ("since=0001-01-01T00:00%2B05:00&until=9999-12-31T23:59-05:00", "dcba"),
    ],
)
def test_filters_select_the_newest_first(server, query, expected):
    items = server.client.get(f"/v1/decisions?{query}").json()["items"]
    assert "".join(item["request_id"] for item in items) == expected


def test_a_cursor_leads_to_the_next_page(server):
    first = server.client.get("/v1/decisions?limit=3").json()
    last = server.client.get("/v1/decisions", params={"cursor": first["next_cursor"]}).json()
    assert ([item["request_id"] for item in last["items"]], last["next_cursor"]) == (["a"], None)


@pytest.mark.parametrize(
    "query", ["decison=hold", "decision=held", "limit=0", "cursor=x", "since=x", "mode=a&mode=b"]
)
def test_a_bad_filter_is_refused_not_ignored(server, query):
    response = server.client.get(f"/v1/decisions?{query}")
    assert (response.status_code, response.json()["code"]) == (400, "invalid_request")


def test_an_unknown_decision_is_a_404(server):
    assert server.client.get("/v1/decisions/none").status_code == 404
    assert server.client.delete("/v1/decisions/none/text").status_code == 404


def test_metrics_count_by_decision_mode_and_policy_from_zero(server):
    assert server.metric("gate_decisions_total", decision="escalate", mode="shadow", policy="trial") == 1
    assert server.metric("gate_decisions_total", policy="regulated") == 0
    assert server.metric("gate_reasons_total", reason="contradicted_claim") == 2
    for stage in ("claims", "verify", "record", "total"):
        assert server.metric("gate_stage_duration_seconds_count", stage=stage) == 4


def test_a_setting_adds_the_rationale_to_the_log(server):
    assert server.events("decision")[1]["rationale"] == "The answer is empty."
