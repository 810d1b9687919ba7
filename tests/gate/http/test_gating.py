import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rules.trace import Trace
from tests.support.requests import ESCALATED, HELD, RELEASED


def nested(levels):
    return b'{"answer": "", "metadata": {"a": ' + b"[" * (levels - 2) + b"]" * (levels - 2) + b"}}"


def new_key():
    return {"Idempotency-Key": uuid.uuid4().hex}


@pytest.mark.parametrize(
    ("body", "outcome"), [(RELEASED, "release"), (HELD, "hold"), (ESCALATED, "escalate")]
)
def test_every_outcome_is_a_200_and_one_log_line(gate_server, body, outcome):
    response = gate_server.client.post("/v1/gate", json=body)
    assert (response.status_code, response.json()["decision"]) == (200, outcome)
    lines = [line for line in gate_server.events("decision") if line["id"] == response.json()["id"]]
    assert [line["decision"] for line in lines] == [outcome]


def test_unknown_fields_are_listed_and_cannot_set_a_mode_or_a_threshold(gate):
    passages = [{"text": "One.", "rank": 1}, {"text": "Two.", "rank": 2}]
    body = ESCALATED | {"mode": "shadow", "threshold": 0, "passages": passages}
    decision = gate.post("/v1/gate", json=body).json()
    assert decision["ignored_fields"] == ["mode", "threshold", "passages[].rank"]
    assert not decision["deliver"]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"", 400, "not valid JSON"),
        (b'{"answer": "caf\xe9"}', 400, "not valid UTF-8"),
        (b"[]", 400, "one JSON object"),
        ({}, 400, "`answer`: This field is required"),
        ({"answer": "", "passages": "text"}, 400, "`passages` is an array of strings"),
        ({"answer": "", "passages": ["a", {"body": "b"}]}, 400, "`passages[1].text`"),
        ({"answer": "", "policy": "other"}, 400, "default, regulated"),
        ({"answer": "a" * 100_001}, 400, "max_answer_chars"),
        ({"answer": "", "passages": [""] * 501}, 400, "max_passages"),
        ({"answer": "", "history": [0] * 1001}, 400, "max_history_turns"),
        (nested(33), 400, "max_nesting"),
        (nested(5000), 400, "max_nesting"),
        (b" " * (4 * 1024 * 1024 + 1), 413, "max_body_bytes"),
        (iter([b" " * 1024 * 1024] * 5), 413, "max_body_bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_gets_a_problem_document_that_names_the_cause(gate, body, status, words):
    response = gate.post("/v1/gate", content=json.dumps(body) if isinstance(body, dict) else body)
    assert response.headers["content-type"] == "application/problem+json"
    assert response.status_code == response.json()["status"] == status
    assert words in response.json()["detail"]


def test_input_at_a_limit_is_taken(gate):
    assert gate.post("/v1/gate", content=nested(32)).status_code == 200
    assert gate.post("/v1/gate", json={"answer": "", "passages": [""] * 500}).status_code == 200


words = st.text(st.characters(), max_size=30)
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)
prose = st.lists(st.sampled_from([*"[]()<>|`*#-\n\r\0 .1é。😀", "Refunds ", "14 days"]) | st.text(max_size=4))
prose = prose.map("".join)
metadata = st.dictionaries(st.text(max_size=5), anything, max_size=2)
passage = prose | st.fixed_dictionaries(
    {"text": prose}, optional={"id": words | st.integers(), "score": st.floats(), "metadata": metadata}
)
sound = st.fixed_dictionaries(
    {"answer": prose},
    optional={"query": prose, "passages": st.lists(passage, max_size=3), "metadata": metadata},
)
spoilt = st.builds(
    lambda body, name, value: body | {name: value}, sound, st.sampled_from([*Trace.model_fields]), anything
)


@settings(max_examples=300)
@given(st.binary() | st.one_of(sound, spoilt, anything).map(json.dumps), st.booleans())
def test_no_request_body_gives_a_500_and_every_decision_reads_back(gate, body, keyed):
    response = gate.post("/v1/gate", content=body, headers=new_key() if keyed else {})
    assert response.status_code in (200, 400)
    if response.status_code == 200:
        stored = gate.get(f"/v1/decisions/{response.json()['id']}").json()
        assert {name: stored[name] for name in response.json()} == response.json()


def test_a_retry_gets_the_first_decision_however_it_is_spaced_and_another_body_gets_409(gate):
    key = new_key()
    first = gate.post("/v1/gate", json=ESCALATED, headers=key).json()
    assert (
        gate.post("/v1/gate", content=json.dumps(ESCALATED, indent=2, sort_keys=True), headers=key).json()
        == first
    )
    assert gate.post("/v1/gate", json=RELEASED, headers=key).status_code == 409


def test_a_retry_after_erasure_gets_the_first_decision_and_stores_no_text(gate):
    key = new_key()
    first = gate.post("/v1/gate", json=ESCALATED, headers=key).json()
    gate.delete(f"/v1/decisions/{first['id']}/text")
    assert gate.post("/v1/gate", json=ESCALATED, headers=key).json() == first
    assert not gate.get(f"/v1/decisions/{first['id']}").json()["text_available"]


def test_concurrent_requests_with_one_key_make_one_decision(gate_server):
    gate, key, body = gate_server.client, new_key(), RELEASED | {"id": uuid.uuid4().hex}
    before = gate_server.metric("gate_decisions_total")
    with ThreadPoolExecutor(12) as pool:
        ids = set(pool.map(lambda _: gate.post("/v1/gate", json=body, headers=key).json()["id"], range(12)))
    stored = gate.get("/v1/decisions", params={"request_id": body["id"]}).json()["items"]
    assert [item["id"] for item in stored] == list(ids)
    assert gate_server.metric("gate_decisions_total") == before + 1
