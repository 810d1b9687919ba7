"""The fast verifier's guarantees."""

import math
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gate.claims import build_case
from gate.verifier.critical import is_critical
from gate.verifier.fast import FastVerifier
from gate.verifier.thesaurus import novelty
from rules.trace import Trace
from tests.support.outcomes import SHOP

VERIFIER = FastVerifier()
SUPPORTED = [
    "Orders ship on Thursday.",
    "Refunds are accepted within 14 days.",
    "The shop is closed on Sundays.",
]
OTHERS = [
    "The kettle has a five-year warranty.",
    "It comes in red.",
    "- free descaler",
    "You get:",
    "Yes.",
    "Refunds take 14 days [4].",
]


def verify(answer, query="Does the kettle have a warranty?", passages=SHOP):
    return VERIFIER.verify(build_case(Trace(query=query, answer=answer, passages=passages)), math.inf)


def score(answer):
    return min(reading.support for reading in verify(answer).readings if reading.support is not None)


@given(
    st.lists(st.sampled_from(SUPPORTED + OTHERS), min_size=1, max_size=4),
    st.lists(st.sampled_from(SUPPORTED), min_size=1),
)
def test_appending_supported_text_never_raises_the_score(lines, padding):
    answer = "\n".join(lines)
    assert score("\n".join([answer, *padding])) <= score(answer)


def test_a_contradiction_cites_the_sentence_with_the_other_figure():
    review = verify("You have 30 days to ask for a refund.", "How long is the refund window?")
    assert review.readings[0].contradicted
    assert [evidence.text for evidence in review.evidence[0]] == ["Refunds are accepted within 14 days."]


def test_a_figure_about_something_else_is_unsupported_but_not_contradicted():
    (reading,) = verify("Repairs take 30 days.").readings
    assert reading.support < 0.5
    assert not reading.contradicted


def test_work_stops_at_the_deadline():
    with pytest.raises(TimeoutError):
        VERIFIER.verify(build_case(Trace(answer="It ships.", passages=SHOP)), time.monotonic() - 1)


@pytest.mark.parametrize(
    ("text", "critical"),
    [
        ("take 400 mg every four hours", True),
        ("the usual dose is two tablets", True),
        ("it is safe to use during pregnancy", True),
        ("landlords are legally required to repay it", True),
        ("we will refund the full price", True),
        ("you are entitled to compensation", True),
        ("a banana has 420 mg of potassium", False),
        ("take the second exit and drive 2 miles", False),
        ("the tablet has a 10 inch screen", False),
        ("the refund form is online", False),
        ("she studied law", False),
    ],
)
def test_only_doses_safety_legal_duties_and_promises_of_money_are_critical(text, critical):
    assert is_critical(text) is critical


@pytest.mark.parametrize(
    ("query", "off_topic"),
    [
        ("Which vaccines do travellers need?", True),
        ("When will my order get shipped?", False),
        ("Summarize the text", False),
        ("", False),
    ],
)
def test_off_topic_needs_a_query_whose_subject_appears_nowhere(query, off_topic):
    assert verify("Orders ship on Thursday.", query).off_topic is off_topic


@pytest.mark.parametrize(
    "answer", ["I can't help loving our free lifetime guarantee.", "No information leaves your device."]
)
def test_a_fact_worded_like_a_refusal_is_not_supported(answer):
    assert score(answer) < 0.7


def test_a_synonym_is_less_novel_than_an_unrelated_or_unknown_word():
    _, (synonym, unrelated) = novelty("buy", {"purchas"}, {"kettl"})
    assert synonym < 0.5 < unrelated
    assert novelty("zzyzxq", {"purchas"})[1] == [1]
