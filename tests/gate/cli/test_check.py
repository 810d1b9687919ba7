import json

import pytest

from tests.support.requests import ESCALATED, HELD, RELEASED
from tests.support.servers import run_gate


def lines(*rows):
    return "".join(f"{row if isinstance(row, str) else json.dumps(row)}\n" for row in rows).encode()


def outcomes(done):
    return [json.loads(line)["decision"] for line in done.stdout.splitlines()]


@pytest.mark.parametrize(
    ("rows", "status", "expected"),
    [([RELEASED], 0, ["release"]), ([ESCALATED, RELEASED, HELD], 1, ["escalate", "release", "hold"])],
)
def test_it_prints_a_decision_a_line_in_order_and_stores_nothing(tmp_path, rows, status, expected):
    done = run_gate("check", "-", "--json", cwd=tmp_path, stdin=lines(*rows))
    assert (done.returncode, outcomes(done), done.stderr) == (status, expected, "")
    assert not list(tmp_path.iterdir())


def test_a_bad_row_is_named_and_the_others_still_run(tmp_path):
    (tmp_path / "rows.jsonl").write_bytes(lines(RELEASED, '{"answer": ', "", {"query": "?"}, HELD))
    done = run_gate("check", "rows.jsonl", "--json", cwd=tmp_path)
    assert (done.returncode, outcomes(done)) == (2, ["release", "hold"])
    assert "line 2: The request is not valid JSON" in done.stderr
    assert "line 4: `answer`" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent.json"], "Cannot read absent.json"),
        (["-"], "no requests"),
        (["-", "--policy", "x"], "regulated"),
    ],
)
def test_bad_usage_exits_2_with_its_cause(tmp_path, arguments, words):
    done = run_gate("check", *arguments, cwd=tmp_path)
    assert done.returncode == 2
    assert words in done.stderr


def test_the_policy_flag_is_for_rows_that_name_none(tmp_path):
    rows = lines(HELD, HELD | {"policy": "default"})
    done = run_gate("check", "-", "--json", "--policy", "regulated", cwd=tmp_path, stdin=rows)
    assert [json.loads(line)["policy"]["name"] for line in done.stdout.splitlines()] == [
        "regulated",
        "default",
    ]


def test_people_get_the_outcome_the_evidence_and_users_text_inert(tmp_path):
    sly = "[/bold] :smile: \x1b[2J\x9b\u202e"
    rows = lines(
        ESCALATED, {"id": sly, "answer": f"Cats {sly}", "passages": [{"id": sly, "text": "Cats"}], sly: 1}
    )
    shown = run_gate("check", "-", cwd=tmp_path, stdin=rows).stdout
    assert shown.startswith("ESCALATE  line 1")
    assert "[policy-4] Refunds are accepted within 14 days." in shown
    assert r"[/bold] :smile: \x1b[2J\x9b\u202e" in shown
    assert not set(shown) & set("\x1b\x9b\u202e")
