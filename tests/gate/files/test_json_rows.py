import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gate.errors import SetupError
from gate.files.columns import Columns
from gate.files.reader import read_rows

LAYOUTS = {
    "lines": lambda rows: "\n".join(json.dumps(row, ensure_ascii=False) for row in rows),
    "spaced windows lines": lambda rows: "".join(f"\r\n{json.dumps(row)}\r\n" for row in rows),
    "array": json.dumps,
    "indented array": lambda rows: json.dumps(rows, indent=2, ensure_ascii=False),
    "indented objects": lambda rows: "\n".join(json.dumps(row, indent=2) for row in rows),
    "objects on one line": lambda rows: "".join(map(json.dumps, rows)),
}
text = st.text('a"\\{}[],\n é😀\u2028', max_size=8)
values = st.lists(
    st.dictionaries(text, text | st.lists(st.dictionaries(text, text, max_size=1)), max_size=2), max_size=4
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("rows") / "rows"

    def read(content, limit=10**6):
        path.write_bytes(content)
        return list(read_rows(str(path), Columns({}), limit))

    return read


@pytest.mark.parametrize("layout", LAYOUTS)
@given(values, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be"]), st.booleans())
def test_every_layout_and_encoding_gives_the_same_rows(read, layout, rows, encoding, zipped):
    content = LAYOUTS[layout](rows).encode(encoding)
    assert [json.loads(row.body) for row in read(gzip.compress(content) if zipped else content)] == rows


@pytest.mark.parametrize("shift", range(3))
def test_an_escape_at_the_edge_of_a_chunk_stays_in_its_string(read, shift):
    rows = [{"a": "x" * shift + '",' * 50_000}, {"b": 1}]
    assert [json.loads(row.body) for row in read(json.dumps(rows, indent=1).encode())] == rows


@pytest.mark.parametrize("first", [b'{"a": "cut', b'{"a": 1,', b"a title"])
def test_a_bad_first_line_costs_only_itself(read, first):
    assert [(row.place, row.body) for row in read(first + b"\n{}\n")] == [
        ("line 1", first),
        ("line 2", b"{}"),
    ]


@pytest.mark.parametrize("layout", ["lines", "array", "indented array", "indented objects"])
def test_a_row_past_the_limit_is_cut_and_the_next_is_read(read, layout):
    long, short = read(LAYOUTS[layout]([{"a": "x" * 500}, {"b": 1}]).encode(), limit=50)
    assert (len(long.body), json.loads(short.body)) == (51, {"b": 1})


@pytest.mark.parametrize("content", [b"[{}, {}", gzip.compress(b"{}\n" * 99)[:-9]])
def test_a_file_cut_short_is_reported(read, content):
    with pytest.raises(SetupError, match="cut short"):
        read(content)


CASE = {"question": "q", "response": "a", "contexts": ["p"]}


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    "wrapper",
    [
        {"data": [CASE] * 40},
        {"result": "ok", "tags": ["x", {"a": []}], "page": {"items": [CASE] * 40}, "next": None},
        {"train": [CASE] * 30, "test": [CASE] * 10},
    ],
)
def test_rows_are_streamed_out_of_an_object_that_wraps_them(rows, wrapper, indent):
    assert rows(json.dumps(wrapper, indent=indent), limit=500) == [CASE] * 40


def test_a_row_is_no_wrapper_of_the_rows_inside_it(rows):
    row = CASE | {"similar": [CASE]}
    assert rows(json.dumps(row)) == [row]


def test_nothing_among_wrapped_rows_is_dropped_in_silence(rows):
    first, case, last = rows(json.dumps({"rows": [{"x": 1}, CASE]}) + json.dumps(CASE))
    assert (first[:6], case, last[:6]) == ("row 1:", CASE, "row 3:")
