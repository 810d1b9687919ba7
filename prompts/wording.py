"""The prompt that words a diagnosis. It is given a rule and numbers, and no user's text."""

from collections.abc import Mapping

from pydantic_core import to_json

from prompts.prompt import shipped
from rules.frozen import Frozen


class ExplanationReply(Frozen):
    """One signal in plain words."""

    signal: str
    text: str


class WordingReply(Frozen):
    """The recommendation, and an explanation for each signal."""

    recommendation: str
    explanations: tuple[ExplanationReply, ...]


class Advice(Frozen):
    """What code concluded, for the model to word."""

    root_cause: str
    component: str
    action: str
    stress: str


WORDING_PROMPT = shipped("wording-v1", WordingReply)


def wording_message(advice: Advice, values: Mapping[str, object], meanings: Mapping[str, str]) -> str:
    """`values` and `meanings` are by signal."""
    signals = [{"name": name, "value": value, "measures": meanings[name]} for name, value in values.items()]
    return to_json({"rule": advice, "signals": signals}).decode()
