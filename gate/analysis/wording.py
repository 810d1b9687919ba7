"""Has an LLM word the diagnosis, and keeps only what passes the checks."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gate.judge.asker import Question
from prompts.wording import WORDING_PROMPT, Advice, WordingReply, wording_message
from rules.decision import Decision
from rules.diagnosis.signals import Forensics
from rules.diagnosis.table import RULES
from rules.explanations import fixed_explanations, readings
from rules.wording import explanation_fault, recommendation_fault

_TOKENS_PER_REPLY = 200
_TOKENS_PER_SIGNAL = 80


@dataclass(frozen=True)
class Worded:
    """The words to show, and why any of the LLM's are not among them."""

    recommendation: str
    explanations: dict[str, str]
    rejected: dict[str, str] = field(default_factory=dict)


def advice_for(decision: Decision) -> Advice:
    """The matched rule. A healthy answer over a faulty context gets that fault's fix, not "no change"."""
    rule = RULES[decision.rule_id]
    first = decision.diagnosis.recommendations[0]
    overruled = rule.fix == "nothing" and first != rule.action
    return Advice(
        root_cause=rule.root_cause,
        component="retrieved context" if overruled else rule.component,
        action=first if overruled else rule.action,
        stress=rule.stress,
    )


def wording_question(advice: Advice, signals: Forensics) -> Question[WordingReply]:
    """Neither argument can hold the query, a passage or the answer; suggested questions are not read."""
    values = _measured(signals)
    message = wording_message(advice, values, fixed_explanations(signals))
    return Question(WORDING_PROMPT, message, _TOKENS_PER_REPLY + _TOKENS_PER_SIGNAL * len(values))


def checked_wording(reply: WordingReply, advice: Advice, signals: Forensics, banned: Sequence[str]) -> Worded:
    """The rule's action stands in for a faulty sentence, and the fixed text for a faulty explanation."""
    values = _measured(signals)
    numbers = {
        name: [value]
        for name, value in values.items()
        if isinstance(value, int | float) and not isinstance(value, bool)
    }
    explanations = fixed_explanations(signals)
    rejected: dict[str, str] = {}

    sentence = " ".join(reply.recommendation.split())
    if fault := recommendation_fault(
        sentence,
        component=advice.component,
        supplied=" ".join(advice.model_dump().values()),
        numbers=[number for found in numbers.values() for number in found],
        banned=banned,
    ):
        sentence, rejected["recommendation"] = advice.action, fault

    written = {entry.signal: " ".join(entry.text.split()) for entry in reply.explanations}
    for name in values:
        text = written.get(name, "")
        if fault := explanation_fault(text, numbers.get(name, ()), banned):
            rejected[name] = fault
        else:
            explanations[name] = text
    return Worded(sentence, explanations, rejected)


def _measured(signals: Forensics) -> dict[str, object]:
    return {name: value for name, value in readings(signals).items() if value is not None}
