"""The prompt for what a user sees in place of a withheld answer."""

from collections.abc import Sequence

from pydantic_core import to_json

from prompts.prompt import shipped
from rules.frozen import Frozen


class RefusalReply(Frozen):
    """The message for the user."""

    message: str


REFUSAL_PROMPT = shipped("refusal-v1", RefusalReply)


def refusal_message(query: str, gaps: Sequence[str]) -> str:
    """All that the model is given."""
    return to_json({"query": query, "gaps": gaps}).decode()
