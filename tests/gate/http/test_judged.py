import pytest

from tests.support.requests import RELEASED
from tests.support.scripted_llm import ScriptedLLM, fails, says, verdict

MARKER = "quokkaberry"


@pytest.fixture(scope="module")
def server(start_gate):
    """It has met a good reply, a repaired one, two bad ones and an API error, all quoting the user."""
    wordy = verdict(evidence=["e1", MARKER], gaps=[MARKER], rationale=MARKER, recommended_action=MARKER)
    with ScriptedLLM() as llm:
        server = start_gate(llm.env | {"ANTHROPIC_LOG": "debug"})
        for steps in (
            [says(wordy)],
            [says(MARKER), says(verdict())],
            [says(verdict(label=MARKER, **{MARKER: 1})), says(MARKER, stop=MARKER)],
            [fails(401, MARKER)],
        ):
            llm.script(*steps)
            server.client.post("/v1/gate", json=RELEASED | {"query": MARKER}).raise_for_status()
        yield server


def test_metrics_count_the_judges_outcomes_repairs_and_tokens(server):
    assert server.metric("gate_judge_outcomes_total") == 4
    assert server.metric("gate_judge_outcomes_total", outcome="ok") == 2
    assert server.metric("gate_judge_repairs_total") == 2
    assert server.metric("gate_judge_tokens_total", direction="input") == 500
    assert server.metric("gate_judge_tokens_total", direction="output") == 100
    assert server.metric("gate_judge_dropped_evidence_ids_total") == 1
    assert server.metric("gate_stage_duration_seconds_count", stage="judge") == 4


def test_the_judges_words_reach_neither_the_log_nor_the_record(server, redis_server):
    lines = server.events("decision")
    assert [line["decision"] for line in lines] == ["release", "release", "escalate", "escalate"]
    assert MARKER not in server.logs()
    assert MARKER in server.client.get(f"/v1/decisions/{lines[0]['id']}").json()["rationale"]
    assert MARKER not in redis_server.dump(f"{server.env['GATE_REDIS_PREFIX']}record:")
