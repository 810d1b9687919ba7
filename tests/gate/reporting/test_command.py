import pytest

from tests.support.commands import commands
from tests.support.requests import ESCALATED, HELD, RELEASED
from tests.support.servers import free_port

MARKUP = "<script>[red]v2"
NO_PASSAGES = RELEASED | {"passages": []}
DECLINED = NO_PASSAGES | {"answer": "I don't know."}


def under(version, row, tokens=100):
    return row | {"generator": {"prompt_version": version, "prompt_tokens": tokens}}


@pytest.fixture(scope="module")
def server(start_gate):
    return start_gate(config='[policies.trial]\nmode = "shadow"')


@pytest.fixture(scope="module")
def decided(server):
    rows = [
        under("v1", RELEASED | {"passages": [RELEASED["answer"]]}),
        under(MARKUP, RELEASED | {"passages": ["Orders ship on Mondays.", RELEASED["answer"]]}, 200),
        under(MARKUP, ESCALATED, 900),
        NO_PASSAGES | {"policy": "trial"},
        DECLINED,
    ]
    paths = [f"/v1/decisions/{server.client.post('/v1/gate', json=row).json()['id']}" for row in rows]
    for number, passage, signal in (0, "1", "outdated"), (1, "1", "helpful"), (2, "policy-4", "incorrect"):
        body = {"signal": signal, "passage_id": passage}
        server.client.post(f"{paths[number]}/feedback", json=body).raise_for_status()
    server.client.delete(f"{paths[1]}/text")
    return [server.client.get(path).json() for path in paths]


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("GATE_DATA_DIR", str(tmp_path / "data"))
    with commands(tmp_path, monkeypatch, capsys) as run:
        yield run


@pytest.fixture
def run(server, decided, command, monkeypatch):
    for name in ("GATE_REDIS_URL", "GATE_REDIS_PREFIX"):
        monkeypatch.setenv(name, server.env[name])
    return command


def test_the_stored_traffic_is_measured_and_passages_are_totalled_by_their_text(run):
    found = run("report", "--json", "--by", "policy").json
    assert found["decisions"] == {"release": 3, "hold": 1, "escalate": 1}
    assert found["support"] == {"count": 2, "total": 4, "rate": 0.5}
    assert found["answerable_failures"] == {"count": 1, "total": 2, "rate": 0.5}
    assert found["empty_retrievals"] == {
        "count": 2,
        "declined": 1,
        "asserted": 1,
        "asserted_and_delivered": 1,
        "unchecked": 0,
    }
    assert found["prompt_tokens"] == {"reported": 3, "p50": 200, "p95": 900, "max": 900}
    assert sum(cause["withheld"] for cause in found["causes"]) == 2
    assert "empty_context_confident_answer" in [symptom["id"] for symptom in found["symptoms"]]
    assert [(group["value"], group["answers"]) for group in found["groups"]] == [("default", 4), ("trial", 1)]
    assert [(one["excerpt"], list(one["signals"].values())) for one in found["passages"]] == [
        (RELEASED["answer"], [0, 0, 1, 1]),
        (None, [1, 0, 0, 0]),
    ]


def test_a_new_prompt_is_unmeasured_until_its_evaluation_is_recorded(run, decided, tmp_path):
    period = "--since", decided[1]["created_at"]
    before = run("report", *period, "--html", "report.html").out
    assert f"prompt_change_unmeasured: Prompt version {MARKUP} is new" in before
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;[red]v2 is new" in page
    assert "<script" not in page

    done = run("eval", [under(MARKUP, RELEASED | {"grounded": True})], "--record")
    assert (done.status, "Recorded" in done.err) == (0, True)
    after = run("report", *period, "--json").json
    assert (after["answers"], after["traffic_symptoms"]) == (4, [])
    assert after["prompt_versions"][0]["evaluation"]["released"] == 1


def test_requests_and_their_decisions_give_the_same_report_and_make_no_store(command, tmp_path):
    requests = [RELEASED, HELD, ESCALATED, NO_PASSAGES, DECLINED, RELEASED | {"passages": [" "]}]
    decisions = command("check", requests, "--json").out.splitlines()
    first, second = (command("report", rows, "--json").json for rows in (requests, decisions))
    assert first == second
    assert (first["answers"], first["unchecked"], first["empty_retrievals"]["count"]) == (6, 1, 3)
    command("report", [under("v1", RELEASED)])
    assert not (tmp_path / "data").exists()


def test_bad_rows_are_named_and_the_rest_are_counted(command):
    rows = [RELEASED, {"decision": "release"}, {"query": "?"}, RELEASED | {"created_at": "soon"}]
    done = command("report", rows, "--json")
    assert (done.status, done.json["answers"]) == (2, 1)
    assert [line.split(": ")[1] for line in done.err.splitlines()] == ["line 2", "line 3", "line 4"]


def test_a_page_needs_no_cause_and_no_answer(command, tmp_path):
    for options, expected in ((), "never tripped"), (("--policy", "other"), "No answer matches"):
        done = command("report", [RELEASED], "--html", "report.html", *options)
        assert done.status == 0
        assert expected in done.out
        assert expected in (tmp_path / "report.html").read_text()


def test_with_redis_away_nothing_is_evaluated_and_no_prompt_is_accused(command, monkeypatch):
    monkeypatch.setenv("GATE_REDIS_URL", f"redis://127.0.0.1:{free_port()}/0")
    done = command("eval", "--golden", "--record")
    assert (done.status, done.out, "GATE_REDIS_URL" in done.err) == (2, "", True)
    found = command("report", [under("v1", RELEASED), under("v2", ESCALATED)], "--json").json
    assert found["traffic_symptoms"] == []
    assert "unknown" in found["warnings"][0]
