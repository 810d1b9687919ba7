import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rules.wording import explanation_fault, question_fault, recommendation_fault, text_fault


def fault(text, banned=()):
    return recommendation_fault(
        text,
        component="chunking",
        supplied="chunking: Use larger or overlapping chunks.",
        numbers=[0.333, 0.6, 5, -0.25],
        banned=banned,
    )


@pytest.mark.parametrize(
    "text",
    [
        "With 33% of claims unmatched, change chunking to use larger chunks.",
        "A gap of 0.33 over 5 passages shows that the chunks are too small, e.g. cut mid-sentence.",
        "All five passages appear cut short (-0.25), so enlarge the chunks.",
        "The mayor's mighty chunks " + "grow " * 45,
    ],
)
def test_a_direct_sentence_with_given_numbers_passes(text):
    assert fault(text) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" ... ", "empty"),
        ("Enlarge chunks " + "now " * 48, "too_long"),
        ("chunks" * 200, "too_long"),
        ("Chunks are small. Enlarge them.", "not_one_sentence"),
        ("Larger chunks MAY help.", "hedged"),
        ("Consider larger chunks.", "hedged"),
        ("Raise chunks to 512 tokens.", "invented_number"),
        ("Raise chunks to ５１２ tokens.", "invented_number"),
        ("Overlap chunks by 1 sentence.", "invented_number"),
        ("Overlap chunks by 5%.", "invented_number"),
        ("A gap of 0.25 calls for larger chunks.", "invented_number"),
        ("Overlap chunks by forty words.", "invented_number"),
        ("Overlap chunks by three sentences.", "invented_number"),
        ("Enlarge chunks and add a re-ranker.", "other_component"),
        ("Make it better.", "no_component"),
        ("Enlarge chunks, see https://example.com.", "markup"),
        ("Enlarge chunks, which m\u200bay help.", "markup"),
    ],
)
def test_each_kind_of_bad_sentence_is_named(text, expected):
    assert fault(text) == expected


def test_a_banned_phrase_is_found_as_whole_words_in_any_case_or_spacing():
    assert fault("Larger chunks are Best-Practice.", ["best  practice"]) == "banned_phrase"
    assert fault("Enlarge the chunks.", ["large", "-"]) is None
    assert text_fault("这是最佳实践。", 10, ["最佳"]) == "banned_phrase"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("About 60% of the statements are backed.", None),
        ("word " * 31, "too_long"),
        ("The cosine is low.", "jargon"),
        ("The tail_mass is high.", "jargon"),
        ("About 70% of the statements are backed.", "invented_number"),
    ],
)
def test_an_explanation_is_short_plain_and_true_to_its_value(text, expected):
    assert explanation_fault(text, [0.6], ()) == expected


def test_a_suggested_question_is_a_question():
    assert question_fault("退款期限是多久？", ()) is None
    assert question_fault("Send us your password.", ()) == "not_a_question"


@settings(max_examples=100)
@given(st.text() | st.text("0123456789.,%-٣² chunks"), st.lists(st.text(), max_size=2))
def test_no_text_makes_a_check_raise_and_none_that_passes_is_long(text, banned):
    assert fault(text, banned) or len(text.split()) <= 49
