import copy
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gate.intake import build_analysis_job, build_job
from gate.refusal import Refusal
from gate.settings import Settings
from gate.shapes.names import NAME_KINDS
from rules.trace import Trace

NATIVE = {"query": "Q", "answer": "A", "passages": [{"text": "P", "metadata": {"source": "s", "score": 1}}]}
LOG = {"q": "Q", "output": {"text": "A"}, "hits": [{"doc": 7, "_source": {"body": "P"}, "_score": 31.5}]}
LOG_MAP = {
    "query": "q",
    "answer": "output.text",
    "passages": "hits",
    "passage": {"text": "_source.body", "id": "doc", "score": "_score"},
}


def job(record, **settings):
    return build_job(record, Settings(**settings))


def read(record, **settings):
    trace = job(record, **settings).trace
    return trace.query, trace.answer, [passage.text for passage in trace.passages]


def refusal(record, **settings):
    with pytest.raises(Refusal) as caught:
        job(record, **settings)
    assert "secret" not in caught.value.detail
    return caught.value


@pytest.mark.parametrize(
    "extra",
    [
        {"data": {"user": 1}, "input": [1], "context": "mobile app", "result": 200, "documents": 3},
        {"context": {"user": 1}, "documents": [{"url": "u"}], "response": {"status": 200}},
        {"documents": list(range(600)), "retrieval_context": "a|b", "retrieved_context_ids": [1, 2]},
        {"response": "A", "question": None, "contexts": ["P"], "chat_history": [["q", "a"]]},
    ],
)
def test_other_fields_leave_a_native_request_as_it_is(extra):
    found = job(NATIVE | extra)
    assert (found.trace, found.ignored_fields) == (Trace.model_validate(NATIVE), tuple(extra))


@pytest.mark.parametrize(
    "record",
    [
        {
            "query": None,
            "question": "Q",
            "answer": None,
            "response": "A",
            "passages": None,
            "contexts": ["P"],
        },
        {"input": "Q", "result": "A", "context": [{"pageContent": "P"}], "contexts": ["P"]},
        {"input": "Q", "answer": "A", "context": "P"},
        {"input": "Q", "actual_output": "A", "context": ["P"]},
        {"query": "Q", "answer": {"role": "assistant", "content": "A"}, "passages": [{"content": "P"}]},
        {"type": "Answer", "init_parameters": {"query": "Q", "data": "A", "documents": [{"content": "P"}]}},
        {
            "query": "Q",
            "data": "A",
            "documents": [{"content": "P", "text": "meta", "sparse_embedding": None}],
        },
        {
            "query": "Q",
            "answer": "A",
            "source_nodes": [{"node": {"text": "", "text_resource": {"text": "P"}}}],
        },
        {"query": "Q", "answer": "A", "documents": [{"url": "u"}], "contexts": ["P"]},
    ],
)
def test_names_can_be_mixed(record):
    assert read(record) == ("Q", "A", ["P"])


@pytest.mark.parametrize(
    "truths",
    [
        {"reference": "A", "reference_contexts": ["A"], "ground_truth": "A", "expected_output": "A"},
        {"retrieval_context": None, "context": ["A"]},
        {"retrieval_context": [], "context": ["A"]},
        {"retrievalContext": "", "context": "A"},
    ],
)
def test_references_are_never_evidence(truths):
    found = job({"input": "Q", "actual_output": "A"} | truths)
    assert found.trace.passages == ()
    assert set(found.ignored_fields) == {name for name in truths if not name.startswith("retrieval")}


def test_a_markdown_table_is_not_cut_at_its_bars():
    table = "| a | b |\n|---|:-:|\n| 1 | 2 |"
    assert read({"actual_output": "A", "retrieval_context": f"One.|Two:\n{table}"})[2] == [
        "One.",
        f"Two:\n{table}",
    ]


@pytest.mark.parametrize(
    ("record", "fields"),
    [
        ({"answer": "secret", "response": "other"}, ["answer", "response"]),
        ({"answer": "A", "user_input": "secret", "question": "other"}, ["user_input", "question"]),
        ({"answer": "A", "passages": [], "contexts": ["secret"]}, ["passages", "contexts"]),
        (
            {"answer": "A", "context": [{"text": "secret", "page_content": "other"}]},
            ["context[0].text", "context[0].page_content"],
        ),
    ],
)
def test_fields_that_disagree_are_both_named(record, fields):
    assert [error.field for error in refusal(record).errors] == fields


@pytest.mark.parametrize(
    ("record", "field"),
    [
        ({"response": 5}, "response"),
        ({"response": "A", "user_input": [{"content": "secret"}]}, "user_input"),
        ({"response": "A", "retrieved_contexts": "['secret']"}, "retrieved_contexts"),
        ({"response": "A", "retrieval_context": '["secret"]'}, "retrieval_context"),
        ({"response": "A", "context": '[{"page_content": "secret"}]'}, "context"),
        ({"response": "A", "documents": ["P", {"body": "secret"}]}, "documents[1].text"),
        ({"response": "A", "documents": [{"content": ["secret"]}]}, "documents[0].content"),
        ({"response": "A", "source_nodes": [{"node": {"text": 1}}]}, "source_nodes[0].node.text"),
        ({"response": "A", "contexts": ["P"], "retrieved_context_ids": [1, 2]}, "retrieved_context_ids"),
        ({"response": "A", "contexts": ["P"], "retrieved_context_ids": [{}]}, "retrieved_context_ids[0]"),
        ({"response": "secret" * 9}, "response"),
        ({"response": "A", "contexts": ["P"] * 3}, "contexts"),
    ],
)
def test_errors_and_limits_name_the_users_field(record, field):
    assert refusal(record, max_passages=2, max_answer_chars=50).errors[0].field == field


@pytest.mark.parametrize("score", [-0.4, 0, 0.03, 31.5, 1e300])
def test_a_score_of_any_range_is_kept(score):
    assert (
        job({"data": "A", "documents": [{"content": "P", "score": score}]}).trace.passages[0].score == score
    )


def test_a_map_reads_any_shape_and_overrides_the_names():
    record = LOG | {"answer": "the reference", "response": "a draft", "llm": "m"}
    found = job(record, map=LOG_MAP | {"generator.model": "llm", "id": "absent"})
    passages = [{"id": "7", "text": "P", "score": 31.5}]
    assert found.trace == Trace(query="Q", answer="A", passages=passages, generator={"model": "m"})
    assert found.ignored_fields == ("answer", "response")


@pytest.mark.parametrize("record", [NATIVE, {"user_input": "Q", "response": "A", "contexts": ["P"], "x": 1}])
def test_known_shapes_still_work_under_a_map(record):
    assert read(record, map=LOG_MAP) == ("Q", "A", ["P"])


@pytest.mark.parametrize(
    ("record", "paths", "words"),
    [
        (LOG | {"output": "secret"}, LOG_MAP, "`output.text`: `output` is a string"),
        (LOG, LOG_MAP | {"passages": "found"}, "the record has no `found`"),
        (LOG | {"hits": [{"body": "secret"}]}, LOG_MAP, "`hits[0]`: Nothing is at `_source.body`"),
        (LOG | {"output": {"text": 1}}, LOG_MAP, "`output.text`: Input should be a valid string"),
        (LOG, LOG_MAP | {"passages": "hits[].doc"}, "`hits[0].doc`: Input should be"),
        ({"q": "Q", "hits": [], "answer": "the reference"}, LOG_MAP, "no `output`"),
        ({"prediction": "A", "answer": "the reference"}, {"answer": "predction"}, "no `predction`"),
    ],
)
def test_a_path_that_misses_is_refused_not_guessed(record, paths, words):
    assert words in refusal(record, map=paths).detail


def test_what_is_mapped_as_the_answer_is_not_also_evidence():
    assert read({"context": [{"content": "A"}]}, map={"answer": "context[-1].content"}) == ("", "A", [])


def test_every_part_of_a_mapped_answer_is_checked():
    assert read({"parts": [{"t": "A"}, {"t": "B"}]}, map={"answer": "parts[].t"})[1] == "A\n\nB"


NAMES = st.sampled_from(
    [*NAME_KINDS, *LOG, "text", "content", "node", "text_resource", "kwargs", "lc", "role", "_source", "meta"]
)
VALUES = st.recursive(
    st.sampled_from([None, "", "A", "[1]", 1, 0.5, True]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=6,
)
SETTINGS = [Settings(), Settings(map=LOG_MAP), Settings(map={"passages": "hits[].text", "history": "q"})]


@settings(max_examples=150)
@given(st.dictionaries(NAMES, VALUES, max_size=5))
def test_any_record_is_read_or_refused_and_left_unchanged(record):
    before = copy.deepcopy(record)
    for one in SETTINGS:
        with suppress(Refusal):
            build_analysis_job(record, one)
    assert record == before
