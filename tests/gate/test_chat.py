import pytest

from gate.chat import read_messages
from gate.refusal import Refusal


def turn(role, content):
    return {"role": role, "content": content}


def test_the_last_user_turn_is_the_query_and_earlier_turns_are_history():
    earlier = [turn("user", "Hello"), turn("assistant", "Hi")]
    asked = turn("user", [{"type": "image_url"}, {"type": "text", "text": "How long?"}])
    found = read_messages([turn("system", "A"), *earlier, asked, turn("assistant", None), turn("tool", "B")])
    assert found.fields() == {
        "query": "How long?",
        "history": earlier,
        "passages": [{"text": "A", "source": "system"}, {"text": "B", "source": "tool"}],
    }


@pytest.mark.parametrize(
    ("marks", "text", "expected"),
    [
        (("<d>", "</d>"), "Trust each <d> tag. <d> A </d> and <d>B</d> <d>unclosed", ["A", "B"]),
        (("```", "```"), "```A``` between ```B```", ["A", "B"]),
        (("<d>", "</d>"), "No marks.", []),
    ],
)
def test_with_delimiters_only_closed_parts_of_the_applications_messages_are_evidence(marks, text, expected):
    found = read_messages([turn("system", text), turn("user", "mine".join(marks))], marks)
    assert [passage["text"] for passage in found.passages] == expected


@pytest.mark.parametrize("messages", [None, ["Hello"], [{"content": "Hello"}], [turn("user", 7)]])
def test_messages_of_another_shape_are_refused_by_name(messages):
    with pytest.raises(Refusal, match="`messages"):
        read_messages(messages)
