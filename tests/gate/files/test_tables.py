import csv
import gzip
import io
import json

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gate.errors import SetupError

CLEAN = [
    {"query": "Café?", "answer": 'It’s "open";\nat 9, daily', "passages": ["a, b", "€5"]},
    {"query": None, "answer": "1,5", "passages": ["x" * 140_000]},
]


def table(separator=",", header=("query", "answer", "passages"), above=(), pad=(), index=False):
    body = [[row["query"], row["answer"], json.dumps(row["passages"], ensure_ascii=False)] for row in CLEAN]
    lines = [[number or ""] * index + [*row, *pad] for number, row in enumerate([header, *body])]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows([*above, *lines])
    return text.getvalue()


SAVED = {
    **{name: table().encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")},
    "utf-16 under a title in another script": table(above=[["Отчёт"]]).encode("utf-16-le"),
    "crlf": table().replace("\n", "\r\n"),
    "cr": table().replace("\n", "\r"),
    "semicolons": table(";"),
    "tabs, gzipped": gzip.compress(table("\t").encode()),
    "declared": "\ufeffsep=;\n" + table(";"),
    "header case": table(header=(" Query", "ANSWER ", "Passages")),
    "index": table(index=True),
    "index read back": table(index=True).replace(",query", "Unnamed: 0,query"),
    "empty columns": table(pad=("", "")),
    "blank rows": table() + "\n,,\n  \n",
    "titles": table(";", above=[["[Draft] Answers, March"], ["Result"], [], ["Input", "Response", ""]]),
    "fence": f"```csv\n{table()}```\n",
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_is_the_same_however_it_was_saved(rows, way):
    assert rows(SAVED[way]) == CLEAN


def test_joined_files_may_order_their_columns_differently(rows):
    assert rows("query,answer\nq,a\n\ufeffAnswer,Query\na,q\n") == [{"query": "q", "answer": "a"}] * 2


@pytest.mark.parametrize("form", ["answer\n{}\n{}\n", '{{"answer": "{}"}}\n{{"answer": "{}"}}'])
def test_windows_1252_is_read_when_it_first_shows_late(rows, form):
    assert rows(form.format("a" * 200_000, "“Müller” €").encode("cp1252"))[1] == {"answer": "“Müller” €"}


@pytest.mark.parametrize(
    "cell",
    [
        "Привет".encode("cp1251"),
        "返金は十四日".encode("shift_jis"),
        "café".encode("mac_roman"),
        "é".encode() + b"\xe9",
    ],
)
def test_another_code_page_is_refused_and_not_garbled(rows, cell):
    bad, good = rows(b"id,answer\n1," + cell + b"\n2,b\n")
    assert bad.startswith("row 2: `answer`") and "Save the file as UTF-8" in bad and good["answer"] == "b"


@given(
    st.lists(st.text("ab1 '\"\\\n,[]{}é", max_size=40), max_size=5),
    st.sampled_from(
        [
            json.dumps,
            repr,
            lambda texts: str(numpy.array(texts, object)),
            lambda texts: repr(numpy.array(texts, object)) if texts else "[]",
        ]
    ),
)
def test_a_list_in_a_cell_is_read_as_json_python_and_numpy_write_it(rows, texts, write):
    cell = write(texts).replace('"', '""')
    assert rows(f'answer,contexts\na,"{cell}"')[0]["contexts"] == texts


@pytest.mark.parametrize(
    ("cell", "passages"),
    [
        *(
            (text, [text])
            for text in ("Text.", "[1] Smith. [2] Jones.", "[1] [2]", '["Hamlet"] is a play', "{a}")
        ),
        (
            "[{'text': 'a', 'score': np.float64(0.5)}  {'text': 'b'}]",
            [{"text": "a", "score": 0.5}, {"text": "b"}],
        ),
        (
            "[Document(metadata={'n': nan}, page_content='a')]",
            [{"metadata": {"n": None}, "page_content": "a"}],
        ),
    ],
)
def test_other_cells_of_passages(rows, cell, passages):
    assert rows(f"answer\tpassages\na\t{cell}")[0]["passages"] == passages


@pytest.mark.parametrize("cell", ["['a', 'b", "['a' ... 'z']", "['a', open('x')]"])
def test_a_list_that_is_not_whole_is_no_passage(rows, cell):
    assert "row 2: `passages`: It opens like a list" in rows(f"answer\tpassages\na\t{cell}")[0]


def test_numbered_columns_are_passages_in_the_order_of_their_numbers(rows):
    (row,) = rows(
        "answer;Passage 10;passage_1;passage_1_score;passage_2;generator.prompt_tokens\n1,5;c;a;0,83;;1.200"
    )
    passages = [{"text": "a", "score": 0.83}, {"text": "c", "id": "3"}]
    assert row == {"answer": "1,5", "passages": passages, "generator": {"prompt_tokens": 1200}}


@pytest.mark.parametrize(
    ("cell", "score"),
    [
        ("1.234,5", 1234.5),
        ("1,234.5", 1234.5),
        ("1.234", 1.234),
        ("0,834", 0.834),
        ("8E-1", 0.8),
        ("(0.25)", -0.25),
        ("０．５", 0.5),
    ],
)
def test_numbers(rows, cell, score):
    assert rows(f"passage\tpassage_score\na\t{cell}")[0]["passages"][0]["score"] == score


def test_a_mapped_column_is_found_however_it_is_spelt(rows):
    found = rows(
        'Bot reply,SOURCES,out\na,b,"{""id"": 1}"', "answer=Bot Reply", "passages=sources", "id=out.id"
    )
    assert found == [{"Bot Reply": "a", "sources": ["b"], "out": {"id": 1}}]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("q,a,1,2", "4 cells, but the header has 3"),
        ("q,a", "2 cells, but the header has 3"),
        ('q,"a,1', "never closed"),
        ('q,"a "b"\nc",1', "taken as part of it: 1"),
        ('q,"' + "a\n" * 900 + '",1', "max_body_bytes"),
        ('q,a,"1,234"', "thousands or decimals"),
    ],
    ids=range(6),
)
def test_a_bad_row_is_named_as_a_spreadsheet_numbers_it_and_the_rest_are_read(rows, line, cause):
    text = f'Title\nquery,passage,passage_score\n"two\nlines",a,1\n\n{line}\nlast,a,1\nshort\n'
    _, bad, last, short = rows(text, limit=1000)
    assert bad.startswith("row 5: ") and cause in bad
    assert last["query"] == "last" and short.startswith("row 7: ")


def test_a_separator_ends_every_row_or_it_is_a_stray_one(rows):
    assert rows("answer,id\na,1,\nb,2,\n") == [{"answer": "a", "id": "1"}, {"answer": "b", "id": "2"}]
    assert "row 2: The row has 3 cells" in rows("answer,id\nYes, sir,\nb,2\n")[0]


def test_tsv_with_no_quoting_keeps_its_quotation_marks(rows):
    assert rows('query\tanswer\nq\t"No," he said')[0]["answer"] == '"No," he said'


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\nanswer,Answer \na,b", "row 2 has two columns named `answer`"),
        ("answer,passages,passage_1\na,b,c", "two columns for one thing"),
        ("prompt,reply\na,b", "--map"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old .xls"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(32)) * 9, "not text"),
        ('{"answer": {"0": "a"}, "query": {"0": "q"}}', 'orient="records"'),
        ('{"rows": [{"answer": "a"}]', "cut short"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(rows, content, cause):
    with pytest.raises(SetupError, match=cause):
        rows(content)
