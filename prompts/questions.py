"""The prompt for questions that the passages do answer."""

from collections.abc import Mapping

from pydantic_core import to_json

from prompts.prompt import shipped
from rules.frozen import Frozen


class QuestionReply(Frozen):
    """A question, and the id of the passage that answers it."""

    question: str
    passage: str


class QuestionsReply(Frozen):
    """Three to five questions."""

    questions: tuple[QuestionReply, ...]


QUESTIONS_PROMPT = shipped("questions-v1", QuestionsReply)


def questions_message(passages: Mapping[str, str]) -> str:
    """Texts by id. The query is left out: questions that leant towards it would spoil the comparison."""
    return to_json({"passages": [{"id": name, "text": text} for name, text in passages.items()]}).decode()
