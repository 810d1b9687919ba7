import json

from tests.support.requests import ESCALATED, RELEASED
from tests.support.servers import run_gate

SLY = "[/bold] :smile: \x1b[2J\x9b\u202e"


def lines(*rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows).encode()


def test_json_has_an_analysis_a_line_and_a_bad_row_stops_no_other(tmp_path):
    rows = lines(RELEASED, {"question": "?"}, {"passages": ["Cats purr."]})
    done = run_gate("diagnose", "-", "--json", "--pack", "reference", cwd=tmp_path, stdin=rows)
    found = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(one["rule_id"], one["diagnosis"]["pack"]) for one in found] == [
        ("R07", "reference"),
        ("R00", "reference"),
    ]
    assert (done.returncode, "line 2: `passages`" in done.stderr) == (2, True)
    assert not list(tmp_path.iterdir())


def test_the_card_opens_with_the_recommendation_and_users_text_is_inert(tmp_path):
    sly = {"id": SLY, "answer": f"Cats {SLY} fly.", "passages": [{"id": SLY, "text": "Cats purr."}], SLY: 1}
    rows = lines(ESCALATED, sly)
    first = json.loads(run_gate("diagnose", "-", "--json", cwd=tmp_path, stdin=lines(ESCALATED)).stdout)
    done = run_gate("diagnose", "-", cwd=tmp_path, stdin=rows, env={"COLUMNS": "500"})
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, first["recommendation"])
    assert r"[/bold] :smile: \x1b[2J\x9b\u202e" in done.stdout
    assert not set(done.stdout) & set("\x1b\x9b\u202e")
    checked = run_gate("check", "-", cwd=tmp_path, stdin=rows, env={"COLUMNS": "500"})
    assert first["recommendation"] in checked.stdout


def test_an_unknown_pack_exits_2_and_lists_the_known(tmp_path):
    done = run_gate("diagnose", "-", "--pack", "lenient", cwd=tmp_path)
    assert (done.returncode, "--pack" in done.stderr, "recommended" in done.stderr) == (2, True, True)
