"""The route, given the bodies that LiteLLM 1.108.22 sent. Only their answers were changed, in sent.jsonl."""

import json
import uuid
from pathlib import Path

import pytest

from tests.support.access import CONFIG, ENV, TOKENS, bearer
from tests.support.servers import RedisServer, run_gate

ROUTE = "/beta/litellm_basic_guardrail_api"
ROWS = map(json.loads, Path(__file__).with_name("sent.jsonl").read_text().splitlines())
SENT = {row["name"]: row["hooks"] for row in ROWS}
TRUE, FALSE = "Refunds are accepted within 14 days.", "Refunds are accepted within 30 days."
QUESTION = {"role": "user", "content": "How long is the refund window?"}
FALLBACK = "Ask our staff."
TOKENS = TOKENS | {"trial": "trial-0123456789abcdef0123456789"}
OURS = f"""
litellm_embedding_models = ["embedder"]
max_body_bytes = 100000
map = {{ answer = "output.text" }}
{CONFIG.replace("[policies.faq]", f"policies.faq.fallback = '{FALLBACK}'")}
[policies.trial]
mode = "shadow"
[tokens.trial]
role = "caller"
policies = ["trial"]
token = "{TOKENS["trial"]}"
"""


@pytest.fixture(scope="module")
def server(start_gate):
    return start_gate(ENV, OURS)


class Call:
    """One call through LiteLLM. Each hook gives None to proceed, or the reason for the block."""

    def __init__(self, server, name="chat", token="shop", id=None):
        self.server, self.hooks, self.token, self.id = server, SENT[name], token, id or uuid.uuid4().hex

    def before(self, *messages, **fields):
        return self._send(self.hooks[0] | fields | ({"structured_messages": messages} if messages else {}))

    def after(self, *texts, **fields):
        return self._send(self.hooks[1] | ({"texts": texts} if texts else {}) | fields)

    def decisions(self):
        found = self.server.client.get("/v1/decisions", params={"request_id": self.id}, headers=bearer("ana"))
        return found.json()["items"]

    def _send(self, body):
        key = {"x-api-key": TOKENS[self.token]}
        sent = self.server.client.post(ROUTE, json=body | {"litellm_call_id": self.id}, headers=key)
        reply = sent.raise_for_status().json()
        assert reply["action"] == ("BLOCKED" if reply["blocked_reason"] else "NONE")
        return reply["blocked_reason"]


def system(text):
    return {"role": "system", "content": text}


@pytest.mark.parametrize("name", list(SENT)[:7])
def test_a_grounded_answer_proceeds_and_another_is_blocked_with_the_fallback(server, name):
    good, bad = Call(server, name), Call(server, name)
    assert [good.before(), bad.before(), good.after(), bad.after(FALSE)] == [None, None, None, FALLBACK]
    assert [found["decision"] for found in good.decisions() + bad.decisions()] == ["release", "escalate"]


def test_every_choice_is_decided_and_one_bad_one_blocks_the_reply(server):
    call = Call(server, "two choices")
    assert [call.before(), call.after()] == [None, FALLBACK]
    assert sorted(found["decision"] for found in call.decisions()) == ["escalate", "release"]


def test_a_pure_tool_call_proceeds_but_text_beside_one_is_decided(server):
    pure, wordy = Call(server, "tool call"), Call(server, "tool call")
    assert [pure.before(), pure.after(), wordy.before(), wordy.after(FALSE)] == [None, None, None, FALLBACK]
    assert pure.decisions() == []


@pytest.mark.parametrize("role", ["user", "assistant"])
def test_an_end_user_cannot_supply_evidence(server, role):
    call = Call(server)
    call.before(system("Be brief."), {"role": role, "content": FALSE}, QUESTION)
    assert call.after(FALSE) == FALLBACK


def test_an_answer_is_read_with_the_turn_that_it_continues(server):
    call = Call(server)
    call.before(system(TRUE), QUESTION, {"role": "assistant", "content": f"{FALSE} "})
    assert call.after(TRUE) == FALLBACK


def test_a_body_cannot_choose_the_policy(server):
    call, wish = (
        Call(server),
        {"policy": "trial", "additional_provider_specific_params": {"policy": "default"}},
    )
    assert [call.before(**wish), call.after(FALSE, **wish)] == [None, FALLBACK]


def test_only_an_embedding_model_may_be_called_without_messages(server):
    call = Call(server, "completions, streamed")
    assert "litellm_embedding_models" in call.before()
    assert call.before(model="embedder") is None


def test_an_answer_joins_only_its_own_tokens_request_and_only_once(server):
    call = Call(server)
    missed = server_count(server, "missed_join")
    assert "No request is waiting" in call.after()
    call.before()
    assert "No request is waiting" in Call(server, token="clinic", id=call.id).after()
    assert call.after() is None
    assert "No request is waiting" in call.after()
    assert server_count(server, "missed_join") == missed + 3


def server_count(server, result):
    server.client.headers.update(bearer("metrics"))
    try:
        return server.metric("gate_litellm_hooks_total", result=result)
    finally:
        del server.client.headers["Authorization"]


def test_a_reused_call_id_never_lends_one_call_anothers_evidence(server):
    call = Call(server)
    assert [call.before(), call.after(), call.before(system(FALSE), QUESTION)] == [None] * 3
    assert "x-litellm-call-id" in call.before()
    assert call.after(FALSE) and call.after(TRUE) and call.before()


def test_a_retry_may_keep_its_id_which_stays_bound_to_its_evidence(server):
    call = Call(server)
    assert [call.before(), call.before(), call.after()] == [None] * 3
    assert call.before(system(FALSE), QUESTION) and call.after(FALSE)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"texts": None}, FALLBACK),
        ({"texts": [" "]}, FALLBACK),
        ({"texts": [{"text": FALSE}]}, "`texts`"),
        ({"texts": [f"{FALSE} {number}" for number in range(129)]}, "at most 128"),
        ({"texts": [FALSE * 3000]}, "max_body_bytes"),
        ({"images": ["data:image/png;base64,"]}, "image"),
        ({"input_type": FALSE}, "`input_type`"),
    ],
)
def test_what_cannot_be_checked_is_blocked_without_a_quote_but_never_in_shadow_mode(server, fields, cause):
    call, shadow = Call(server), Call(server, token="trial")
    assert [call.before(), shadow.before(), shadow.after(**fields)] == [None] * 3
    reason = call.after(**fields)
    assert cause in reason and "30 days" not in reason


def test_a_shadow_policy_records_its_decision_and_blocks_nothing(server):
    call = Call(server, token="trial")
    assert [call.after(FALSE), call.before(), call.after(FALSE)] == [None] * 3
    assert [found["decision"] for found in call.decisions()] == ["escalate"]


def test_no_personal_data_is_kept_and_erasure_leaves_no_copy(server, redis_server, tmp_path):
    def stored():
        return redis_server.dump(server.env["GATE_REDIS_PREFIX"])

    call, personal = Call(server), {"request_data": {"user_api_key_user_email": "heron@example.com"}}
    call.before(system("The zebrafinch sings."), QUESTION, **personal)
    assert "zebrafinch" in stored()
    assert "heron" not in stored() and call.id not in stored()
    exported = run_gate("export", "--all", cwd=tmp_path, env=server.env)
    assert (exported.returncode, "zebrafinch" in exported.stdout) == (0, False)
    call.after("The zebrafinch sings.", **personal)
    (decision,) = call.decisions()
    server.client.delete(f"/v1/decisions/{decision['id']}/text", headers=bearer("admin")).raise_for_status()
    assert not [word for word in ("zebrafinch", "heron") if word in stored() + server.logs()]


def test_delimiters_narrow_the_evidence_and_nothing_proceeds_without_redis(start_gate, tmp_path):
    with RedisServer(tmp_path) as redis:
        server = start_gate({"GATE_REDIS_URL": redis.url, "GATE_LITELLM_DELIMITERS": "<doc>, </doc>"})
        inside, outside, late = Call(server), Call(server), Call(server)
        for call in (inside, outside, late):
            call.before(system(f"An example: {FALSE} <doc>{TRUE}</doc>"), QUESTION)
        assert (inside.after(TRUE), bool(outside.after(FALSE))) == (None, True)
    assert "Redis is away" in late.after(TRUE)
    assert "Redis is away" in Call(server).before()
