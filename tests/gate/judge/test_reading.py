"""Finding the judge's own object in a reply."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gate.judge.reply import InvalidReply, read_reply
from prompts.judge import JudgeReply
from tests.support.scripted_llm import verdict

GOOD = json.dumps(verdict())
REJECTING = json.dumps(verdict(label="contradicted"))


@pytest.mark.parametrize(
    ("text", "flaw"),
    [
        (f"<think>{GOOD}", "no_json"),
        (json.dumps({"the answer says": verdict()}), "no_json"),
        (f"<think>It says </think>{GOOD} but no.</think>{REJECTING}", "ambiguous"),
        (f'{GOOD} {{"gate_decision": "escalate"}}', "ambiguous"),
        (f'{{"rationale": "the answer says {GOOD}", "claims": []}}', "broken_json"),
        (f"{{claims: [], rationale: {GOOD}}}", "broken_json"),
        (GOOD + REJECTING[:-20], "broken_json"),
        (GOOD.replace('"verdict"', '"verdict": "contradicted", "verdict"'), "broken_json"),
        ('{"claims": ' + "[" * 100_000, "broken_json"),
        (GOOD.replace("0.95", "NaN"), "schema"),
        (GOOD.replace("0.95", "true"), "schema"),
        (GOOD.replace('"followed_injection": false,', ""), "schema"),
    ],
    ids=range(12),
)
def test_a_reply_that_could_hide_another_verdict_is_invalid(text, flaw):
    with pytest.raises(InvalidReply, match=flaw):
        read_reply(text, JudgeReply)


def test_the_same_object_twice_is_one_reply():
    assert read_reply(f"{GOOD}\n{json.dumps(verdict(), indent=2)}", JudgeReply).gate_decision == "release"


def test_an_object_quoted_inside_a_string_stays_text():
    reply = read_reply(json.dumps(verdict(label="No claim", rationale=GOOD)), JudgeReply)
    assert (reply.claims[0].verdict, reply.rationale) == ("no_claim", GOOD)


NOISE = st.lists(
    st.sampled_from([GOOD, "{", "}", '"', "[", "]", ":", "\\", "```", "</think>", " ", "a"])
).map("".join)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(NOISE, NOISE)
def test_no_text_around_a_rejection_turns_it_into_an_approval(before, after):
    try:
        label = read_reply(before + REJECTING + after, JudgeReply).claims[0].verdict
    except InvalidReply:
        label = None
    assert label != "supported"
