import json
import sys
import tracemalloc
from datetime import datetime

import pytest

from gate.evaluation.samples import read_dataset
from gate.files.cells import as_boolean, as_moment
from gate.files.walk import Source
from gate.settings import load_settings

FACT = "The café opens at 9."
SHEET = f"Cases\nBot reply;Sources;OK;Team Name\n{FACT};{FACT};yes;a\nIt opens at 11.;{FACT};0,0;b\n"
MAP = ("--map", "answer=Bot reply", "--map", "passages=Sources", "--map", "grounded=OK")


@pytest.fixture
def sheet(tmp_path):
    (tmp_path / "cases.txt").write_text(SHEET, "cp1252")
    return "cases.txt"


@pytest.mark.parametrize("name", ["check", "diagnose"])
def test_a_bad_row_fails_the_exit_code_and_the_others_are_decided(command, tmp_path, name):
    (tmp_path / "a").write_text(SHEET.replace("It opens", "short\nIt opens"))
    done = command(name, "a", *MAP, "--json")
    assert [json.loads(line)["decision"] == "release" for line in done.out.splitlines()] == [True, False]
    assert done.status == 2 and "row 4: The row has 1 cell" in done.err


def test_eval_report_and_calibrate_read_the_same_sheet(command, sheet):
    (run,) = command("eval", sheet, *MAP, "--by", "Team Name", "--json").runs
    assert (run["labelled"], run["false_release"]["rate"]) == (2, 0)
    assert [group["value"] for group in run["by"]["Team Name"]] == ["a", "b"]
    assert command("report", sheet, *MAP, "--json").json["decisions"]["release"] == 1
    assert command("calibrate", sheet, *MAP, "--json").json["labels"] == 2


def test_the_bar_is_only_for_a_terminal_and_leaves_the_output_alone(command, sheet, monkeypatch):
    assert command("check", sheet, *MAP, "--json").err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    done = command("check", sheet, *MAP, "--json")
    assert "2 rows" in done.err and len([json.loads(line) for line in done.out.splitlines()]) == 2


def test_check_honours_the_refusal_prompt_setting(command, sheet, monkeypatch):
    monkeypatch.setenv("GATE_REFUSAL_PROMPT", "true")
    assert "needs an LLM" in command("check", sheet, *MAP).err


@pytest.mark.parametrize(
    ("word", "label"), [("TRUE", True), (" Yes", True), (1.0, True), ("0,0", False), ("", None)]
)
def test_labels(word, label):
    assert as_boolean(word) is label


def test_a_date_is_read_unless_it_could_be_two():
    forms = ("14/03/2026", "3/14/2026 12:00 AM", "14.03.2026", "14 Mar 2026", "46095")
    assert {as_moment(form) for form in forms} == {datetime(2026, 3, 14)}
    with pytest.raises(ValueError, match="either way round"):
        as_moment("02/03/2026")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_settings_are_read_however_they_were_saved(tmp_path, encoding, end):
    (tmp_path / "gate.toml").write_text('[policies.default]\nfallback = "Désolé"\n', encoding, newline=end)
    assert load_settings(tmp_path / "gate.toml").policies["default"].fallback == "Désolé"


def test_an_evaluation_does_not_hold_its_texts(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("answer,passages,grounded\n" + f"a,{'p' * 50_000},1\n" * 100)
    settings = load_settings()
    tracemalloc.start()
    dataset = read_dataset([Source(str(path))], settings, "default", (), comparing=False)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < path.stat().st_size / 5 and len(dataset.samples[99].job.trace.passages[0].text) == 50_000
