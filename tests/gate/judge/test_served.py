"""The judge inside a real `gate serve`, set up by environment variables alone."""

import pytest

from tests.support.scripted_llm import PROVIDERS, ScriptedLLM, fails, says, verdict

MARKER = "zebrafinch"
FACT = f"The {MARKER} lives for five years."


@pytest.fixture(scope="module", params=PROVIDERS)
def served(request, start_gate):
    with ScriptedLLM(request.param) as api:
        yield api, start_gate(api.env | {"GATE_JUDGE_DEADLINE": "1", f"{api.provider.upper()}_LOG": "debug"})


@pytest.mark.parametrize(
    ("steps", "outcome", "calls", "error"),
    [
        ([says(verdict(rationale=MARKER))], "release", 1, None),
        ([says(MARKER), says(verdict())], "release", 2, None),
        ([says(MARKER)], "escalate", 2, "no_json, then no_json"),
        ([fails(401, MARKER)], "escalate", 1, "http_401"),
        ([says(verdict(), drip=0.05)], "escalate", 1, "deadline"),
    ],
)
def test_every_judge_outcome_is_a_recorded_decision_that_logs_no_text(served, steps, outcome, calls, error):
    api, server = served
    api.script(*steps)
    response = server.client.post("/v1/gate", json={"query": "", "answer": FACT, "passages": [FACT]})
    decision = response.raise_for_status().json()
    assert (decision["decision"], len(api.requests), decision["judge"]["error"]) == (outcome, calls, error)
    assert server.client.get(f"/v1/decisions/{decision['id']}").json()["judge"] == decision["judge"]
    assert decision["id"] in server.logs()
    assert MARKER not in server.logs() + server.client.get("/metrics").text
