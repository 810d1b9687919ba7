import csv
import io
import json
import re

import pytest


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_the_export_is_the_unlabelled_sample_by_draw_with_no_verdict(filled, command, tmp_path):
    last, first = filled.add(0.9, draw=0.9), filled.add(0.1, draw=0.1)
    filled.add(0.9, True)
    filled.add(rate=0.1, draw=0.5)
    done = command("export")
    assert [row["id"] for row in rows_of(done.out)] == [first, last]
    assert not re.search(r"release|hold|escalate|0\.9", done.out)
    assert json.loads(command("export", "--json", "--limit", 1).out)["id"] == first
    assert command("export", "-o", "a.csv").status == 0
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbfid,grounded")
    assert "may hold labels" in command("export", "-o", "a.csv").err


@pytest.mark.parametrize("words", ["=1+1", " +1", "-2+3", "@SUM(A1)", "\t=1", "a;=1+1", "a\n=1", "＝1"])
def test_no_cell_is_a_formula_whatever_the_separator(filled, command, words):
    filled.add(request={"query": words, "answer": words, "passages": [words]})
    text = command("export").out
    for separator in ",;\t":
        cells = [
            cell for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator) for cell in row
        ]
        assert not any(cell.lstrip().startswith(tuple("=+-@＝")) for cell in cells)


def test_long_text_and_an_id_like_a_number_survive_a_spreadsheet(filled, command, tmp_path):
    number = filled.add(id="1" * 29 + "e12", request={"answer": "a", "passages": ["😀" * 20_000]})
    (row,) = rows_of(command("export").out)
    assert len(row["passages"].encode("utf-16-le")) // 2 <= 32_767 and row["passages"].startswith("[Cut")
    assert row["id"] != number
    (tmp_path / "a.csv").write_text(f"id,grounded\n{row['id']},no")
    assert command("label", "a.csv").status == 0
    assert filled.history(number)[0].grounded is False


@pytest.mark.parametrize(
    ("encoding", "separator", "yes", "no"),
    [("utf-8-sig", ",", "TRUE", "FALSE"), ("utf-16", "\t", "Yes", " n "), ("cp1252", ";", "1", "FALSCH")],
)
def test_labels_are_read_as_spreadsheets_save_them(filled, command, tmp_path, encoding, separator, yes, no):
    good, bad = filled.add(), filled.add()
    with (tmp_path / "a.csv").open("w", encoding=encoding, newline="") as file:
        rows = [["Labels"], ["ID", "Grounded ", "Expected decision", "note"], [good, yes], []]
        csv.writer(file, delimiter=separator).writerows([*rows, [bad, no, "Hold", "café;\n“no”"]])
    assert command("label", "a.csv", "--reviewer", "team", "--json").json["labelled"] == 2
    (label,) = filled.history(bad)
    assert (label.reviewer, label.expected_decision, label.note) == ("team", "hold", "café;\n“no”")
    assert (filled.history(good)[0].grounded, label.grounded) == (True, False)
    filled.label(bad, True, "second")
    assert command("label", "a.csv", "--reviewer", "team", "--json").json["unchanged"] == 2
    assert filled.history(bad)[-1].reviewer == "second"


def test_bad_rows_are_named_and_only_blanks_served_before_a_label_are_passed_over(filled, command, tmp_path):
    passed, done, unreached, odd = (filled.add(draw=draw) for draw in (0.1, 0.2, 0.3, 0.4))
    lines = [
        "id,grounded",
        f"{unreached},",
        f"{odd},maybe",
        "abc,yes",
        f"{done},yes",
        f"{done},no",
        f"{passed},",
    ]
    (tmp_path / "a.csv").write_text("\n".join(lines))
    found = command("label", "a.csv", "--reviewer", "team", "--json")
    assert found.status == 2
    assert [row["place"] for row in found.json["bad_rows"]] == ["row 3", "row 4", "row 6"]
    assert [found.json[name] for name in ("labelled", "skipped", "passed_over")] == [1, 2, 1]
    assert [row["id"] for row in rows_of(command("export").out)] == [passed, unreached, odd]


def test_json_lines_go_out_and_come_back(filled, command):
    filled.add()
    row = json.loads(command("export", "--json").out)
    assert command("label", [row | {"grounded": False, "reviewer": "team"}]).status == 0
    assert filled.stats().false_release.rate == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"PK\x03\x04", "damaged"), (b"id,ok\n", "`grounded`"), (b"", "header")],
)
def test_a_file_that_is_no_table_of_labels_says_why(command, tmp_path, content, cause):
    (tmp_path / "a.csv").write_bytes(content)
    done = command("label", "a.csv")
    assert done.status == 2 and cause in done.err
