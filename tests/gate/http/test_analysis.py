import pytest

from rules.analysis import Analysis
from rules.explanations import readings
from tests.support.requests import ESCALATED


def test_an_analysis_is_the_decision_with_words_and_is_not_traffic(gate_server):
    client = gate_server.client
    decision = client.post("/v1/gate", json=ESCALATED).json()

    def traffic():
        newest = client.get("/v1/decisions").json()["items"][0]["id"]
        counts = map(gate_server.metric, ("gate_decisions_total", "gate_stage_duration_seconds_count"))
        return newest, *counts, len(gate_server.events("decision"))

    before = traffic()
    found = client.post("/v1/analyze", json=ESCALATED).raise_for_status().json()
    assert traffic() == before
    assert client.get(f"/v1/decisions/{found['id']}").status_code == 404
    assert {name for name in decision if decision[name] != found[name]} <= {"id", "latency_ms"}
    assert found["wording"]["source"] == "template"
    assert found["explanations"].keys() == readings(Analysis(**found).forensics).keys()


def test_retrieval_is_diagnosed_without_an_answer(gate):
    found = gate.post("/v1/analyze", json={"query": "Why?", "passages": ["Cats purr."] * 2}).json()
    assert (found["rule_id"], found["deliver"]) == ("R00", False)
    assert found["diagnosis"]["primary_cause"]["id"] == "duplicate-chunks"


@pytest.mark.parametrize(("body", "field"), [({"query": "a"}, "passages"), ({"answer": 3}, "answer")])
def test_a_bad_trace_is_a_400_that_names_the_field(gate, body, field):
    response = gate.post("/v1/analyze", json=body)
    assert (response.status_code, response.json()["errors"][0]["field"]) == (400, field)
