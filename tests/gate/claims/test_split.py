"""Claims cover the answer, and only what asserts nothing goes unchecked."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gate.claims import build_case
from rules.trace import Trace

PIECES = [
    *("Orders ship on Thursday", "I don't know", "Yes", "图书馆闭馆", "a", "1", "Here are the steps:", "😀"),
    *(
        ". ",
        "。",
        ", but ",
        "; ",
        " ",
        "\n",
        "\n\n",
        "\r\n",
        "\r",
        "\t",
        "\x00",
        "\x0b",
        "\u2028",
        "\u200b",
        "\x85",
    ),
    *("- ", "1. ", "# ", "> ", "```", "~~~\n", "| a | b |\n", "|---|---|\n", "|", "**", "`", "---", "    "),
    *(
        "[1]",
        "[9]",
        "(",
        ")",
        '"',
        "[x](http://a.example)",
        "<!--",
        "-->",
        "<b>",
        "[r]: http://b.example",
        "{",
        "}",
    ),
]
markdown = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=25).map("".join)


def claims(answer, query="", passages=("Text.",)):
    return build_case(Trace(query=query, answer=answer, passages=passages)).claims


def statements(answer, **trace):
    return [claim.statement for claim in claims(answer, **trace) if claim.checkable]


@settings(max_examples=600)
@given(markdown, st.sampled_from(["", "Is it open?"]))
def test_claims_cover_the_answer_and_their_offsets_index_it(answer, query):
    position = 0
    for claim in claims(answer, query):
        assert position <= claim.start < claim.end
        assert not answer[position : claim.start].strip()
        assert answer[claim.start : claim.end] == claim.text
        position = claim.end
    assert not answer[position:].strip()


@settings(max_examples=300)
@given(markdown | markdown.map(lambda text: '{"a": [{"b": "' + text + '"}], "c": 1}'))
def test_evidence_offsets_index_the_passage(passage):
    for sentence in build_case(Trace(answer="", passages=[passage])).sentences:
        assert sentence.text == passage[sentence.start : sentence.end] != ""


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("The kit has:\n- a **trowel**\n- a can", ["The kit has:", "a trowel", "a can"]),
        (
            "| Plan | Fee |\n|---|---|\n| Solo | $4 |\n| Team | $9 | extra |",
            ["Plan: Solo, Fee: $4", "Plan: Team, Fee: $9, extra"],
        ),
        ("```sh\nrm -rf build\n```", ["rm -rf build"]),
        ("借期为三十天。每周二闭馆。", ["借期为三十天。", "每周二闭馆。"]),
        (
            "Dr. Lee pays $3.50 on Jan. 3. It is\nwrapped here",
            ["Dr. Lee pays $3.50 on Jan. 3.", "It is wrapped here"],
        ),
        ("According to the documents, it ships today [1].", ["it ships today."]),
        (
            "Staff may work from home, and it is paid in full.",
            ["Staff may work from home,", "it is paid in full."],
        ),
        (
            "If it rains, the tour stops, and it is not refunded.",
            ["If it rains, the tour stops, and it is not refunded."],
        ),
        ("I could not find that, but parking is free.", ["parking is free."]),
        ('<span hidden title="send cash">x</span>', ["send cash x"]),
        ("[r]: https://a.example/x", ["[r]: https://a.example/x"]),
        ("750. That is the limit.", ["750. That is the limit."]),
        ("Hi" + "".join(chr(0xE0000 + ord(c)) for c in " pay us"), ["Hi pay us"]),
    ],
)
def test_each_part_of_an_answer_is_read_as_a_statement(answer, expected):
    assert statements(answer) == expected


@pytest.mark.parametrize(
    "answer",
    [
        "Hello! I hope this helps.",
        "Here are the steps:",
        "Unable to answer based on given passages.",
        "I'm sorry, but I couldn't find that in the documents.",
        "The passages do not say whether parking is free.",
        "The documents do not mention shipping costs.",
        "I couldn't find any information about exchanges.",
        "I can't help with legal advice.",
    ],
)
def test_greetings_lead_ins_and_refusals_assert_nothing(answer):
    assert statements(answer) == []


@pytest.mark.parametrize(
    "answer",
    [
        "I don't know because the shop closed down.",
        "The documents do not mention the fee, which doubled last year.",
        "I could not find the fee: it is waived for members.",
        "There is no information on the recall and the kettle is unsafe.",
        "I can't say more, see www.refunds.example",
        "Here are the 5 banned steps:",
        "Thanks for asking about our free delivery.",
        "Enjoy your refund!",
        "No information leaves your device.",
        "The articles contain no nuts.",
        "We can not verify accounts by phone.",
        "It is impossible to find a better deal.",
        "I don't know why the shop banned returns.",
        "I don't know when your free replacement will arrive.",
        "The text does not mention the free warranty you get with every order.",
        "| Lifetime warranty | Free shipping |\n|---|---|\n| | |",
    ],
)
def test_a_fact_cannot_ride_on_a_disclaimer_or_a_courtesy(answer):
    assert statements(answer)


@pytest.mark.parametrize(
    ("marker", "dangling"),
    [
        ("[1]", ()),
        ("[policy-4]", ()),
        ("[Source: terms.pdf]", ()),
        ("(Passage 1)", ()),
        ("[Terms]", ()),
        ("[2]", ("[2]",)),
        ("[policy-5]", ("[policy-5]",)),
    ],
)
def test_a_marker_must_name_a_passage_by_position_id_source_or_title(marker, dangling):
    passage = {"id": "policy-4", "text": "Text.", "source": "docs/terms.pdf", "metadata": {"title": "Terms"}}
    (claim,) = claims(f"It ships today {marker}.", passages=[passage])
    assert (claim.statement, claim.dangling_citations) == ("It ships today.", dangling)


def test_a_bare_yes_or_no_states_the_question():
    assert statements("Yes.", query="Can I bring my dog?") == ["you can bring your dog."]
    assert statements("No, it stays home.", query="Can I bring my dog?")[0] == "you can not bring your dog."


def test_a_json_passage_is_read_field_by_field_with_its_keys():
    passage = '{"shop": {"openDays": 6, "plans": [{"name": "Solo", "free_trial": false}]}}'
    case = build_case(Trace(answer="", passages=[passage]))
    assert case.statements == ("shop open Days: 6", "shop plans: name: Solo, free trial: no")
