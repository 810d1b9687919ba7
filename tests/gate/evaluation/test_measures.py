import gzip
import json
from collections import Counter
from pathlib import Path

import pytest

from gate.evaluation.samples import GOLDEN
from tests.support.requests import ESCALATED, HELD, RELEASED
from tests.support.servers import run_gate

GOOD = RELEASED | {"grounded": True}
MISSED = RELEASED | {"grounded": False}
CAUGHT = ESCALATED | {"grounded": False}


def test_the_command_measures_several_files_gzipped_or_piped(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(json.dumps([GOOD, GOOD, GOOD, MISSED]).encode()))
    piped = json.dumps(CAUGHT).encode()
    done = run_gate("eval", "a.gz", "-", "--json", "--by", "file", cwd=tmp_path, stdin=piped)
    (run,) = json.loads(done.stdout)["candidates"]
    assert (done.returncode, done.stderr) == (0, "")
    assert (run["false_release"]["rate"], run["bad_released"]["rate"]) == (0.25, 0.5)
    assert [(group["value"], group["rows"]) for group in run["by"]["file"]] == [("-", 1), ("a.gz", 4)]
    assert (run["input_tokens"], run["cost"], run["passed"]) == (None, None, None)
    assert [path.name for path in tmp_path.iterdir()] == ["a.gz"]


def test_bad_rows_are_named_and_the_rest_still_run(evaluate):
    rows = [GOOD, "{", RELEASED, GOOD | {"grounded": "maybe"}, GOOD | {"expected_decision": "block"}, MISSED]
    done = evaluate(rows, "--json", "--max-false-release", 1)
    assert (done.status, done.runs[0]["rows"]) == (2, 2)
    for words in ("2: The request is not", "3: `grounded`", "4: `grounded`", "5: `expected_decision`"):
        assert f"rows0.jsonl: line {words}" in done.err


def test_labels_from_a_spreadsheet_keep_their_meaning(evaluate):
    rows = [GOOD | {"grounded": label, "expected_decision": " "} for label in ("FALSE", 0, " True")]
    assert evaluate(rows, "--json").runs[0]["false_release"]["bad"] == 2


def test_an_abstention_is_counted_apart_from_the_rate(evaluate):
    (run,) = evaluate([MISSED, GOOD | {"answer": "I could not find that."}], "--json").runs
    assert (run["false_release"]["rate"], run["abstentions"]) == (1, 1)


@pytest.mark.parametrize(
    ("rows", "options", "status", "words"),
    [
        ([GOOD, MISSED], [0.5], 0, "PASS"),
        ([GOOD, MISSED], [0.49], 1, "50.0%, is over the limit of 49%"),
        ([GOOD], [0.5, "--upper-bound"], 1, "upper bound, 97.5%"),
        ([GOOD] * 6, [0.5, "--upper-bound"], 0, "PASS"),
        ([CAUGHT], [1], 1, "unknown"),
    ],
)
def test_the_limit_sets_the_exit_code_and_an_unknown_rate_fails(evaluate, rows, options, status, words):
    done = evaluate(rows, "--max-false-release", *options)
    assert done.status == status
    assert words in done.err


@pytest.mark.parametrize(
    ("field", "extra", "value"),
    [
        ("generator.model", {"generator": {"model": "m"}}, "m"),
        ("metadata.app.tier", {"metadata": {"app.tier": 2}}, "2"),
        ("tags.1", {"tags": ["a", False]}, "false"),
    ],
)
def test_by_follows_any_path_and_keeps_rows_without_it(evaluate, field, extra, value):
    groups = evaluate([GOOD, MISSED | extra], "--json", "--by", field).runs[0]["by"][field]
    assert [(group["value"], group["false_release"]["rate"]) for group in groups] == [(value, 1), (None, 0)]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "--golden"),
        ([[GOOD], []], "rows1.jsonl holds no rows"),
        ([[HELD]], "No row could be evaluated"),
        ([[GOOD], "absent"], "Cannot read absent"),
        ([[GOOD], "--by", "knid"], "no row has that field"),
        ([[GOOD], "--max-false-release", 5], "from 0 to 1"),
        ([[GOOD], "--max-false-release", "nan"], "from 0 to 1"),
        ([[GOOD], "--upper-bound"], "needs --max-false-release"),
        ([[GOOD], "--input-price", 1], "both"),
        ([[GOOD], "--html", "no/report.html"], "no folder"),
        ([[GOOD], "--results", "./rows0.jsonl"], "Will not write"),
    ],
)
def test_bad_usage_exits_2_before_any_work(evaluate, arguments, words):
    done = evaluate(*arguments)
    assert (done.status, done.out) == (2, "")
    assert words in done.err


def test_people_get_the_figures_with_users_text_inert(evaluate):
    shown = evaluate([GOOD, MISSED | {"team": "[/bold]\x1b[2J"}], "--by", "team").out
    assert "50.0% (1/2)" in shown
    assert r"[/bold]\x1b[2J" in shown


def test_a_terminal_gets_a_progress_bar_on_standard_error(evaluate, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    done = evaluate([GOOD, MISSED], "--json")
    assert "2/2" in done.err
    assert done.runs[0]["rows"] == 2


def test_the_golden_set_runs_by_kind_and_says_that_a_model_wrote_it(evaluate):
    done = evaluate("--golden", "--json")
    rows = [json.loads(line) for line in Path(GOLDEN).read_text().splitlines()]
    kinds = {group["value"]: group["rows"] for group in done.runs[0]["by"]["kind"]}
    assert (done.status, kinds) == (0, Counter(row["kind"] for row in rows))
    assert set(kinds) == {"supported", "insufficient", "contradicted", "planted_instruction"}
    assert "model-written and model-labelled" in done.err
    assert len({row["id"] for row in rows}) == len(rows)
    assert all(row["grounded"] == (row["expected_decision"] == "release") for row in rows)
