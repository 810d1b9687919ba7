"""Text inside the limits is cut with bounded work and memory, and none of an answer is left out."""

import unicodedata

import pytest

from gate.claims import build_case
from gate.claims.bounds import TooFragmented
from gate.text.sentences import sentence_spans
from gate.text.words import plain
from rules.trace import Trace

HEADER = "| " + "name " * 100 + "|\n|-|\n"


@pytest.mark.parametrize("sentence", ["The cat sat on mat number 12. ", "猫坐在垫子上。"])
def test_a_line_longer_than_the_segmenters_window_is_cut_at_its_sentences(sentence):
    count = 70_000 // len(sentence)
    text = sentence * count
    assert [text[a:b] for a, b in sentence_spans(text, 0, len(text))] == [sentence.strip()] * count


@pytest.mark.parametrize(
    "answer",
    [
        "|a" * 500 + "|\n" + "|-" * 500 + "|\n" + "|x|\n" * 500,
        "|" + "name " * 2000 + "|\n|-|\n" + "|x|\n" * 500,
        "|a|\n|-|\n|[a](" + "b" * 50_000 + "|",
        "Go" + "." * 100_000,
    ],
    ids=["wide", "long header", "long cell", "dots"],
)
def test_a_misshapen_answer_is_read_whole_in_short_pieces(answer):
    claims = build_case(Trace(answer=answer)).claims
    assert "".join("".join(claim.text for claim in claims).split()) == "".join(answer.split())
    assert max(len(claim.statement) for claim in claims) < 1000


@pytest.mark.parametrize(
    "passage",
    [HEADER + "|x|\n" * 10_000, '{"' + "k" * 80 + '": [' + "1," * 50_000 + "1]}"],
    ids=["rows", "values"],
)
def test_a_passage_that_would_grow_manyfold_is_not_cut(passage):
    with pytest.raises(TooFragmented):
        build_case(Trace(answer="It ships.", passages=[passage]))


@pytest.mark.parametrize("fields", [{"answer": "It ships."}, {"answer": "", "passages": ["It ships."]}])
def test_cutting_stops_at_the_deadline(fields):
    with pytest.raises(TimeoutError):
        build_case(Trace(**fields), deadline=0)


def test_long_text_is_normalised_as_if_whole():
    text = "cafe\u0301 ﬁne " * 500 + "end"
    assert plain(text) == unicodedata.normalize("NFKC", text)
