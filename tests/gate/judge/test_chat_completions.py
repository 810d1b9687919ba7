"""Where OpenAI-compatible servers differ from the Messages API, and from each other."""

import json
import sys

import pytest

from gate.errors import SetupError
from gate.evaluation.candidates import load_candidates
from gate.judge import load_judge
from gate.judge.dialect import Dialect
from gate.judge.settings import JudgeSettings
from gate.settings import Settings
from prompts.judge import JUDGE_PROMPTS, ClaimReply, JudgeReply
from tests.support.scripted_llm import DUMMY_KEY, approves, completes, fails, says, system_of, verdict

pytestmark = pytest.mark.parametrize("llm", ["openai"], indirect=True)
GOOD = json.dumps(verdict())


def refusing(*parameters, status=400):
    """A server that names the first of these that it finds in a request."""

    def step(request):
        sent = json.dumps({name: value for name, value in request.items() if name != "messages"})
        for name in parameters:
            if f'"{name}"' in sent:
                hint = " Use 'max_completion_tokens' instead." * (name == "max_tokens")
                return fails(status, f"Unsupported parameter: '{name}'.{hint}")
        return approves(request)

    return step


def test_by_default_it_asks_for_a_strict_schema_without_reasoning_or_sampling(llm, judged):
    judged().decide()
    (request,) = llm.requests
    assert request.keys() == {"model", "messages", "max_tokens", "reasoning_effort", "response_format"}
    assert (system_of(request), request["reasoning_effort"]) == (JUDGE_PROMPTS["judge-v1"].system, "none")
    shape = request["response_format"]["json_schema"]
    assert shape["strict"]
    for schema, model in (
        (shape["schema"], JudgeReply),
        (shape["schema"]["$defs"]["ClaimReply"], ClaimReply),
    ):
        assert (schema["required"], schema["additionalProperties"]) == (list(model.model_fields), False)
    assert llm.headers[0]["Authorization"] == f"Bearer {DUMMY_KEY}"


def test_openais_own_api_gets_the_newer_limit(llm):
    sent = Dialect.first(JudgeSettings(), openai=True).parameters(JudgeReply.model_json_schema(), 9)
    assert (sent["max_completion_tokens"], "max_tokens" in sent) == (9, False)


def test_settings_reach_the_wire_and_are_never_dropped(llm, judged):
    llm.script(refusing("reasoning_effort"))
    decision = judged(judge_temperature=0, judge_effort="low", judge_structured_output=False).decide()
    (request,) = llm.requests
    assert (request["temperature"], request["reasoning_effort"]) == (0, "low")
    assert ("response_format" in request, decision.judge.error) == (False, "http_400")


def test_a_server_of_your_own_needs_no_key_and_is_sent_none(llm, judged, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.setenv("OPENAI_ADMIN_KEY", "another-dummy")
    assert (judged().decide().decision, llm.headers[0]["Authorization"]) == ("release", None)


def test_a_missing_model_or_extra_is_named(llm, judged, monkeypatch):
    with pytest.raises(SetupError, match="GATE_JUDGE_MODEL"):
        judged(judge_model=None)
    monkeypatch.setitem(sys.modules, "openai", None)
    monkeypatch.delitem(sys.modules, "gate.judge.chat_completions", raising=False)
    with pytest.raises(SetupError, match=r"pip install '.\[openai\]'"):
        judged()


def test_a_candidate_does_not_take_another_providers_model(llm):
    options = ["judge=anthropic", "judge_effort=low"]
    models = [found.settings.llm_model for found in load_candidates(Settings(), None, options, {})]
    assert models == ["claude-haiku-5-5", llm.model]
    (unnamed,) = load_candidates(Settings(judge="anthropic", judge_model="big"), None, ["judge=openai"], {})
    with pytest.raises(SetupError, match="judge_model"):
        load_judge(unnamed.settings)


@pytest.mark.parametrize(
    ("server", "calls", "kept"),
    [
        (refusing("json_schema"), 2, {"max_tokens", "reasoning_effort", "response_format"}),
        (refusing("response_format", status=422), 3, {"max_tokens", "reasoning_effort"}),
        (refusing("max_tokens", "reasoning_effort"), 3, {"max_completion_tokens", "response_format"}),
    ],
)
def test_a_refused_parameter_is_given_up_once_and_costs_no_repair(llm, judged, server, calls, kept):
    llm.script(server)
    gate = judged()
    first, second = gate.decide(), gate.decide()
    assert (first.decision, first.judge.attempts, second.decision) == ("release", 1, "release")
    assert (len(llm.requests), llm.requests[-1].keys() - {"model", "messages"}) == (calls + 1, kept)


def test_an_error_that_only_quotes_a_parameter_changes_nothing_for_later_calls(llm, judged):
    llm.script(
        fails(400, "Too long: 'what are response_format, reasoning_effort and max_completion_tokens?'")
    )
    gate = judged()
    assert (gate.decide().judge.error, len(llm.requests)) == ("http_400", 5)
    first = llm.requests[0]
    llm.script(approves)
    gate.decide()
    assert llm.requests == [first]


@pytest.mark.parametrize(
    "thought",
    [
        completes("length", {"completion_tokens_details": {"reasoning_tokens": 592}}, content=""),
        completes("length", content=None, reasoning_content="First,"),
        completes("length", content="", reasoning="First,"),
        completes("length", content="<think>First,"),
    ],
)
def test_a_model_that_thinks_anyway_gets_room_for_it_from_then_on(llm, judged, thought):
    llm.script(thought, says(GOOD))
    gate = judged()
    assert [gate.decide().decision for _ in range(2)] == ["release", "release"]
    first, repair, later = (request["max_tokens"] for request in llm.requests)
    assert (repair, later) == (2 * first + 8000, first + 8000)


@pytest.mark.parametrize(
    ("reply", "flaw"),
    [
        (completes(content=GOOD, refusal="I cannot help."), "refused"),
        (completes(content=None), "no_json"),
        (completes(content=None, reasoning_content=GOOD), "no_json"),
        (completes(content=f"<think>{GOOD}"), "no_json"),
        (completes("tool_calls", content=GOOD), "unfinished"),
        (completes(None, content=GOOD), "unfinished"),
    ],
)
def test_only_the_content_of_a_finished_reply_is_a_verdict(llm, judged, reply, flaw):
    llm.script(reply)
    decision = judged().decide()
    assert (decision.decision, decision.judge.error) == ("escalate", f"{flaw}, then {flaw}")


def test_content_may_come_in_parts_and_unreported_usage_is_unknown(llm, judged):
    llm.script(completes(content=[{"type": "thinking", "thinking": "{"}, {"type": "text", "text": GOOD}]))
    decision = judged().decide()
    assert (decision.decision, decision.judge.input_tokens) == ("release", None)
