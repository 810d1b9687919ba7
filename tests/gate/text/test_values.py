"""Values are compared by meaning."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gate.text.compare import same
from gate.text.values import _VALUE, _matches, find_values
from gate.text.words import _WORD, plain, split_words


def is_stated(claimed, given_text):
    ours, theirs = (find_values(plain(text).lower()) for text in (claimed, given_text))
    assert ours
    assert theirs
    return any(same(ours[0], other) for other in theirs)


@pytest.mark.parametrize(
    ("claimed", "stated"),
    [
        ("$3450", "$3,450.00"),
        ("82 million euros", "€82m"),
        ("forty-five days", "45 days"),
        ("two weeks", "14 days"),
        ("25 MB", "25 megabytes"),
        ("1.5 kg", "1,500 g"),
        ("175 °C", "350°F"),
        ("5½ cups", "5.5 cups"),
        ("50 cents", "$0.50"),
        ("two hundred and five", "205"),
        ("half an hour", "30 minutes"),
        ("6 percent", "6%"),
        ("March 3, 2025", "3 March 2025"),
        ("August 17th", "2025-08-17"),
        ("the twenty-fifth", "25 June"),
        ("1 pm", "13:00"),
        ("quarter past nine in the evening", "21:15"),
        ("noon", "12:00"),
        ("Q2", "second quarter"),
        ("120 calls a minute", "120 requests per minute"),
        ("www.a.example/x.", "https://a.example/x"),
        ("10 kg", "10 to 12 kg"),
        ("Saturday", "weekends"),
    ],
)
def test_another_spelling_is_the_same_value(claimed, stated):
    assert is_stated(claimed, stated)


@pytest.mark.parametrize(
    ("claimed", "stated"),
    [
        ("25 GB", "25 MB"),
        ("$9", "€9"),
        ("30 days a month", "14 days a month"),
        ("90 ms", "90 s"),
        ("1.8%", "1.8 percentage points"),
        ("5 °C", "-5 °C"),
        ("$2 billion", "$2 million"),
        ("March 13, 2025", "3 March 2025"),
        ("3 March 2024", "3 March 2025"),
        ("1 pm", "01:00"),
        ("120 calls an hour", "120 requests per minute"),
        ("451 kg", "450 kg"),
        ("a.example/y", "a.example/x"),
        ("a.example.com", "a.example"),
        ("--force", "--forced"),
        ("v2.3.1", "v2.3.2"),
    ],
)
def test_a_near_miss_is_another_value(claimed, stated):
    assert not is_stated(claimed, stated)


@given(
    st.lists(st.sampled_from([*"019,.:/- $%m", "000", "may ", "half ", "past ", "one ", "pm", "٣", "²", "é"]))
)
def test_any_text_can_be_searched_and_each_value_equals_itself(parts):
    assert all(same(value, value) for value in find_values(plain("".join(parts)).lower()))


BITS = (
    "quarter past|half|a|an|day|nine|twenty|first|may|in|sept|mon|to|fri|weekend|noon|pm|usd|x|v|q|com"
    "|www|data|5|30|2024|$|€|+|-|.|,|:|/|_|@|é|图| | | | | | "
).split("|")


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(BITS), max_size=10).map("".join))
def test_the_quick_searches_find_what_the_full_ones_do(text):
    assert [match.span() for match in _matches(text)] == [match.span() for match in _VALUE.finditer(text)]
    assert split_words(text) == _WORD.findall(text)
