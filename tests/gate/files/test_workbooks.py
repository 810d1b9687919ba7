import gzip
import io
import sys
import zipfile
from datetime import datetime

import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter

from gate.errors import SetupError

DATA = [["query", "answer"], ["q", "a"]]


def workbook(sheets, **options):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy", **options}) as book:
        for name, lines in sheets.items():
            sheet = book.add_worksheet(name)
            for number, cells in enumerate(lines):
                sheet.write_row(number, 1, cells)
                if cells == [0.15]:
                    sheet.write(number, 1, 0.15, book.add_format({"num_format": "0%"}))
    return file.getvalue()


@pytest.mark.parametrize("options", [{}, {"constant_memory": True}, {"date_1904": True}])
def test_cells_are_read_as_they_are_shown(rows, options):
    cells = [
        14,
        0.1 + 0.2,
        True,
        datetime(2026, 3, 2),
        datetime(2026, 3, 2, 9, 30),
        "a\r\nb",
        "_x000D_",
        0.15,
    ]
    shown = ["14", "0.3", "TRUE", "2026-03-02", "2026-03-02T09:30:00", "a\nb", "_x000D_", "15%"]
    content = workbook({"A": [["My cases"], [], ["Answer"], *([cell] for cell in cells)]}, **options)
    assert rows(content) == rows(gzip.compress(content)) == [{"answer": text} for text in shown]


def test_a_cell_that_lost_its_text_fails_its_row_only_in_a_column_that_is_read(rows):
    lines = [["answer", "notes"], ["=A1&B1"], [], ["x" * 32_767], ["a", "=A1"]]
    formula, cut, good = rows(workbook({"A": lines}))
    assert formula.startswith("row 2: `answer`: The formula has no saved value")
    assert cut.startswith("row 4: `answer`") and "32,767" in cut
    assert good == {"answer": "a", "notes": None}


def test_no_sheet_is_left_out_in_silence(rows):
    told = []
    notes = [["Column", "Meaning"], ["answer", "The reply"], ["query", "The question"]]
    assert len(rows(workbook({"Notes": notes, "Cases": DATA, "Empty": []}), tell=told.append)) == 1
    assert "'Cases', and not 'Notes'." in told[0]
    both = workbook({"May": DATA, "June": [*DATA, ["q", "b"]]})
    assert len(rows(both, sheet="june")) == 2
    for sheet, cause in ((None, "'May', 'June'. Choose one with --sheet"), ("July", "no sheet 'July'")):
        with pytest.raises(SetupError, match=cause):
            rows(both, sheet=sheet)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [("mimetype", "application/vnd.oasis.opendocument.spreadsheet", "OpenDocument"), ("a.csv", "", "Unpack")],
)
def test_other_archives_are_named(rows, name, text, cause):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, text)
    with pytest.raises(SetupError, match=cause):
        rows(file.getvalue())


def test_parquet_keeps_its_lists_and_says_when_it_needs_the_extra(rows, monkeypatch):
    file = io.BytesIO()
    at = pyarrow.array([1_772_443_800_000_000_001], pyarrow.timestamp("ns"))
    columns = {"Answer": ["a"], "passages": [[{"text": "p", "score": 0.5}]], "created_at": at}
    pyarrow.parquet.write_table(pyarrow.table(columns), file)
    row = {"answer": "a", "passages": [{"text": "p", "score": 0.5}], "created_at": "2026-03-02T09:30:00"}
    assert rows(file.getvalue()) == [row]
    with pytest.raises(SetupError, match="damaged"):
        rows(file.getvalue()[:-9])
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(SetupError, match=r"rag-release-gate\[parquet\]"):
        rows(file.getvalue())
