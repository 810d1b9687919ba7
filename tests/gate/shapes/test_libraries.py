"""What the real libraries wrote gets the decision of the plain request. docs/shapes.md has their versions."""

import json
from pathlib import Path

import pytest

from gate.intake import build_job
from gate.settings import Settings
from tests.support.servers import wait_for

SAMPLES = Path(__file__).with_name("samples")
NAMES = list(json.loads((SAMPLES / "records.json").read_text()))
FILES = sorted(path.name for path in SAMPLES.iterdir() if path.name != "records.json")
# The second sentence is in the samples' references alone: were they evidence, the answer would be released.
PLAIN = {
    "query": "How long is the refund window?",
    "answer": "Refunds are accepted within 14 days. Shipping is free on Mondays.",
    "passages": ["Refunds are accepted within 14 days.", 'Gift cards can\'t be refunded, or "swapped".'],
}
IDS, SCORES, SOURCES = ["policy-4", "gift-1"], [0.83, 0.41], ["policy.md", "gifts.md"]


def gist(decision):
    claims = [(claim["text"], claim["verdict"], claim["support"]) for claim in decision["claims"]]
    return decision["decision"], decision["reasons"], decision["sufficiency_score"], claims


@pytest.fixture(scope="module")
def expected(gate):
    decision = gate.post("/v1/gate", json=PLAIN).json()
    assert [claim["verdict"] for claim in decision["claims"]] == ["supported", "unsupported"]
    return gist(decision)


@pytest.mark.parametrize("route", ["/v1/gate", "/v1/analyze"])
@pytest.mark.parametrize("name", NAMES)
def test_a_record_gets_the_plain_decision(gate, records, expected, name, route):
    assert gist(gate.post(route, json=records[name]).raise_for_status().json()) == expected


@pytest.mark.parametrize("name", FILES)
def test_a_saved_dataset_gets_the_plain_decision(run, expected, name):
    done = run("check", SAMPLES / name, "--json")
    assert (done.status, done.err) == (1, "")
    assert gist(done.json) == expected


@pytest.mark.parametrize(
    ("name", "ids", "scores", "sources"),
    [
        *((name, IDS, SCORES, SOURCES) for name in NAMES if name.startswith("haystack")),
        *((f"llamaindex {way}", IDS, SCORES, SOURCES) for way in ("model_dump", "by_alias", "to_dict")),
        ("langchain with scores", IDS, SCORES, SOURCES),
        ("langchain dumpd", IDS, [None, None], SOURCES),
        ("ragas to_dict", IDS, [None, None], [None, None]),
        ("deepeval sources vars", ["1", "2"], [None, None], SOURCES),
    ],
)
def test_ids_scores_and_sources_are_carried_over(records, name, ids, scores, sources):
    trace = build_job(records[name], Settings()).trace
    assert trace.query == PLAIN["query"]
    assert [(one.text, one.id, one.score, one.source) for one in trace.passages] == list(
        zip(PLAIN["passages"], ids, scores, sources, strict=True)
    )


@pytest.mark.parametrize("name", ["langchain dumpd", "langchain messages", "langchain with scores"])
def test_chat_history_is_history(records, name):
    history = build_job(records[name], Settings()).trace.history
    assert [(turn.role, turn.content) for turn in history] == [
        ("user", "Hello"),
        ("assistant", "How can I help?"),
    ]


def test_a_shadow_request_is_read_the_same_way(start_gate, records, expected):
    client = start_gate().client
    place = client.post("/v1/shadow", json=records["haystack to_dict"]).headers["location"]
    wait_for(lambda: client.get(place).status_code == 200)
    assert gist(client.get(place).json()) == expected


def test_rag_doctor_traces_are_diagnosed_with_or_without_an_answer(run):
    chunks = [{"id": "a", "text": PLAIN["passages"][0], "score": 0.2, "source": "policy.md"}]
    trace = {"query": PLAIN["query"], "retrievedChunks": chunks}
    done = run("diagnose", [trace, trace | {"finalAnswer": PLAIN["answer"]}], "--json")
    assert done.err == ""
    without, answered = map(json.loads, done.out.splitlines())
    assert (without["forensics"]["lowest_score"], answered["forensics"]["lowest_score"]) == (0.2, 0.2)
    assert (len(without["claims"]), len(answered["claims"])) == (0, 2)


def test_adherence_score_is_the_label(run):
    row = {"question": PLAIN["query"], "response": PLAIN["passages"][0], "documents": PLAIN["passages"]}
    rows = [row | {"adherence_score": False}, row | {"adherence_score": True, "grounded": "yes"}]
    native = [PLAIN | {"answer": row["response"], "grounded": label} for label in (False, True)]
    theirs, ours = (run("eval", given, "--json").runs[0] for given in (rows, native))
    assert theirs["false_release"] == ours["false_release"]
    assert theirs["false_release"]["rate"] == 0.5
    done = run("eval", [*rows, row | {"adherence_score": True, "grounded": False}])
    assert done.status == 2
    assert "`grounded` and `adherence_score` disagree" in done.err


def test_a_log_with_a_decision_of_its_own_is_reported_as_requests(run, records):
    done = run("report", [records["ragas to_dict"] | {"decision": "sent"}], "--json")
    assert (done.status, done.err) == (0, "")
