import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gate.errors import SetupError
from gate.settings import load_settings
from gate.shapes.paths import FieldPath, PathError
from gate.shapes.settings import field_kinds, parse_map_flags

DATA = {
    "output": {"text": "secret words", "none": None},
    "hits": [{"text": "a", "parts": [1, 2]}, {"text": "b", "parts": [3]}],
    "llm.reply": {"first choice": "c"},
    "cost [usd]": 4,
}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("output.text", "secret words"),
        ("hits[0].text", "a"),
        ("hits.1.text", "b"),
        ("hits[-1].text", "b"),
        ("hits[].text", ["a", "b"]),
        ("hits[].parts[]", [1, 2, 3]),
        ("llm.reply.first choice", "c"),
        ("['llm.reply'][\"first choice\"]", "c"),
        ('["cost [usd]"]', 4),
        ("output.none.deeper", None),
    ],
)
def test_a_path_finds_its_value(text, value):
    assert FieldPath.parse(text).get(DATA) == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("reply", "the record has no `reply`"),
        ("output.body", "`output` has no `body`"),
        ("output.text.body", "`output.text` is a string, not an object"),
        ("output[0]", "`output` is an object, not an array"),
        ("hits[-3].text", "`hits` is an array of 2"),
        ("hits[].parts[1]", "`hits[1].parts` is an array of 1"),
    ],
)
def test_a_miss_names_the_path_and_what_was_there(text, cause):
    with pytest.raises(PathError) as caught:
        FieldPath.parse(text).get(DATA)
    assert str(caught.value) == f"Nothing is at `{text}`: {cause}."


@pytest.mark.parametrize("text", ["", ".a", "a.", "a..b", "a[", "a[x]", "a]", "a[0]b"])
def test_what_is_no_path_is_refused(text):
    with pytest.raises(ValueError, match="is not a path"):
        FieldPath.parse(text)


def test_set_replaces_every_match_or_none():
    data = copy.deepcopy(DATA)
    with pytest.raises(PathError):
        FieldPath.parse("hits[].parts[1]").set(data, 0)
    assert data == DATA
    FieldPath.parse("hits[].text").set(data, "x")
    assert [hit["text"] for hit in data["hits"]] == ["x", "x"]


@given(st.text(), st.text())
def test_any_key_can_be_quoted(outer, inner):
    path = FieldPath.parse(f"[{json.dumps(outer)}][{json.dumps(inner)}]")
    assert path.get({outer: {inner: 1}}) == 1


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["answer"], "Expected FIELD=PATH"),
        (["anwser=a"], "The nearest is `answer`"),
        (["answer="], "`answer` needs a path"),
        (["answer=a["], "is not a path"),
        (["answer=a", "answer=b"], "two paths for `answer`"),
    ],
)
def test_a_bad_flag_says_why(flags, words):
    with pytest.raises(SetupError, match=words):
        parse_map_flags(flags)


def test_the_map_comes_from_the_file_or_a_variable(tmp_path, monkeypatch):
    config = tmp_path / "gate.toml"
    config.write_text('[map]\nanswer = "output.text"\npassage.text = "body"\n')
    assert load_settings(config).map == parse_map_flags(["answer=output.text", " passage.text = body "])
    monkeypatch.setenv("GATE_MAP", '{"query": "q"}')
    assert load_settings(config).map == parse_map_flags(["query=q"])
    for bad, words in (
        ("query=q", "GATE_MAP must be a JSON object"),
        ('{"query": 1}', "GATE_MAP.*needs a path"),
    ):
        monkeypatch.setenv("GATE_MAP", bad)
        with pytest.raises(SetupError, match=words):
            load_settings(config)


def test_a_map_gives_its_columns_their_kinds():
    kinds = field_kinds(parse_map_flags(["answer=output.text", "passages=hits[].text", "grounded=Is OK"]))
    names = ("output", "output.text", "hits", "Is OK", "contexts")
    assert [kinds[name] for name in names] == ["object", "text", "list", "label", "list"]
