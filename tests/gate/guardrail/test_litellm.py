"""A real LiteLLM proxy between a client and scripted models. It is skipped if `litellm` is not installed."""

import itertools
import json
import re

import httpx
import pytest

from rules.policy import Policy
from tests.support.access import TOKENS
from tests.support.deployment import DEPLOY, ROOT, program
from tests.support.litellm import MASTER_KEY, claude_says, gpt_says, running_litellm
from tests.support.scripted_llm import ScriptedLLM

TRUE, FALSE = "Refunds are accepted within 14 days.", "Refunds are accepted within 30 days."
QUERY = "How long is the refund window?"
USER = {"role": "user", "content": QUERY}
CHAT = "/v1/chat/completions"
REQUESTS = {
    CHAT: {"model": "gpt", "messages": [{"role": "system", "content": TRUE}, USER]},
    "/v1/messages": {"model": "claude", "system": TRUE, "messages": [USER], "max_tokens": 99},
    "/v1/responses": {"model": "claude", "instructions": TRUE, "input": QUERY},
    "/v1/completions": {"model": "claude", "prompt": QUERY},
}
streaming_or_not = pytest.mark.parametrize("stream", [False, True])


class Stack:
    def __init__(self, gate, gpt, claude, client):
        self.gate, self.gpt, self.claude, self.client = gate, gpt, claude, client

    def ask(self, answer, path=CHAT, **fields):
        """`answer` is what the model says, or a step for `gpt`."""
        self.gpt.script(answer if callable(answer) else gpt_says(answer))
        self.claude.script(claude_says(answer if isinstance(answer, str) else ""))
        return self.client.post(path, json=REQUESTS[path] | fields)


@pytest.fixture(scope="module")
def stack(start_gate, tmp_path_factory):
    litellm, folder, token = program("litellm"), tmp_path_factory.mktemp("litellm"), TOKENS["shop"]
    gate = start_gate({"GATE_CALLER_TOKEN": token, "GATE_ADMIN_TOKEN": TOKENS["admin"]})
    with (
        ScriptedLLM("openai") as gpt,
        ScriptedLLM("anthropic") as claude,
        running_litellm(litellm, folder, gate.url, token, gpt, claude) as url,
        httpx.Client(base_url=url, timeout=60, trust_env=False) as client,
    ):
        client.headers["Authorization"] = f"Bearer {MASTER_KEY}"
        yield Stack(gate, gpt, claude, client)


def words(response):
    """All that the client got, with the pieces of a stream put together."""
    pieces = re.findall(r'"(?:content|text|delta)": ?("(?:[^"\\]|\\.)*")', response.text)
    return response.text + "".join(map(json.loads, pieces))


def test_the_manual_shows_the_guardrail_that_is_shipped():
    (shown,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/litellm.md").read_text(), re.S)
    assert shown.startswith("guardrails:") and f"\n{shown}\n" in (DEPLOY / "litellm/config.yaml").read_text()


@pytest.mark.parametrize(("path", "stream"), list(itertools.product(list(REQUESTS)[:3], [False, True])))
def test_a_client_gets_a_grounded_answer_and_no_part_of_another(stack, path, stream):
    assert TRUE in words(stack.ask(TRUE, path, stream=stream).raise_for_status())
    blocked = words(stack.ask(FALSE, path, stream=stream))
    assert Policy().fallback in blocked and "Refu" not in blocked


@streaming_or_not
def test_every_choice_is_checked(stack, stream):
    assert words(stack.ask(gpt_says(TRUE, TRUE), n=2, stream=stream).raise_for_status()).count(TRUE) >= 2
    blocked = stack.ask(gpt_says(TRUE, FALSE), n=2, stream=stream)
    assert (blocked.status_code, "Refu" in words(blocked)) == (400, False)


@streaming_or_not
def test_a_tool_call_passes_unless_ungrounded_text_is_beside_it(stack, stream):
    calls = [{"index": 0, "id": "t", "type": "function", "function": {"name": "search", "arguments": "{}"}}]
    assert "search" in stack.ask(gpt_says({"tool_calls": calls}), stream=stream).raise_for_status().text
    blocked = stack.ask(gpt_says({"tool_calls": calls, "content": FALSE}), stream=stream)
    assert (blocked.status_code, "Refu" in words(blocked)) == (400, False)


def test_a_streamed_text_completion_which_has_no_second_hook_never_reaches_the_model(stack):
    assert stack.ask(FALSE, "/v1/completions", stream=True).status_code == 400
    assert stack.claude.requests == []


def test_the_call_id_of_a_block_finds_its_decision(stack):
    wanted = {"request_id": stack.ask(FALSE).headers["x-litellm-call-id"]}
    admin = {"Authorization": f"Bearer {TOKENS['admin']}"}
    (found,) = stack.gate.client.get("/v1/decisions", params=wanted, headers=admin).json()["items"]
    assert found["decision"] == "escalate"


# It ends the gate, so it comes last.
def test_a_gate_that_goes_down_mid_call_or_before_it_lets_nothing_through(stack):
    def then_down(request):
        stack.gate.process.kill()
        stack.gate.process.wait()
        return gpt_says(TRUE)(request)

    replies = [stack.ask(then_down, stream=True), stack.ask(TRUE), stack.ask(TRUE, stream=True)]
    assert [(reply.status_code, "Refu" in words(reply)) for reply in replies] == [(500, False)] * 3
