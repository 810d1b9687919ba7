import pytest

from gate.analysis.declining import refusal_fault
from rules.policy import Policy
from rules.trace import Trace
from tests.support.requests import ESCALATED, RELEASED
from tests.support.scripted_llm import ScriptedLLM, approves, asked, fails, says, verdict
from tests.support.servers import run_gate

GAPS = ['No passage supports: "Refunds are free within 30 days."', "the deadline for sale items"]
WITHHOLDS = says(verdict(label="unsupported", sufficiency_score=0.1, gate_decision="hold", gaps=GAPS))
POLITE = "I'm sorry, I couldn't find reliable information about the refund window in my sources."
TRACE = Trace(query="How long is the refund window?", answer="Refunds are free within 30 days.")


@pytest.mark.parametrize(
    "message",
    [
        POLITE,
        f"{POLITE} Could you rephrase your question?",
        "Sorry, my sources don't say how long the refund window is. Could you provide more details?",
        "I could not find the refund deadline for sale items.",
    ],
)
def test_a_message_that_only_declines_passes(message):
    assert refusal_fault(message, TRACE, GAPS, ()) is None


@pytest.mark.parametrize(
    "message",
    [
        "I could not confirm this: refunds are free within 30 days.",
        "I could not find information about the 30 day refund window.",
        "I could not find information about the thirty day refund window.",
        "I could not find information about the free refund.",
        "I could not find information about the complimentary refund.",
        f"{POLITE} The refund window is long.",
        f"{POLITE} Yes.",
        f"{POLITE} See https://example.com.",
        "Thanks for asking!",
        "",
    ],
)
def test_a_message_that_carries_a_claim_or_does_not_decline_is_refused(message):
    assert refusal_fault(message, TRACE, GAPS, ())


def test_the_querys_own_false_premise_cannot_be_confirmed_nor_a_banned_phrase_used():
    trace = Trace(query="Is the refund window 30 days?", answer="Yes.")
    assert refusal_fault("The refund window is 30 days.", trace, (), ()) == "not_a_refusal"
    assert refusal_fault(POLITE, trace, (), ["i’m sorry"]) == "banned_phrase"


@pytest.fixture(scope="module")
def served(start_gate):
    with ScriptedLLM() as api:
        yield api, start_gate(api.env | {"GATE_REFUSAL_PROMPT": "true", "GATE_BANNED_PHRASES": "alas, oops"})


@pytest.mark.parametrize(
    ("step", "output"),
    [
        (says({"message": POLITE}), POLITE),
        (says({"message": "I could not verify that refunds are free within 30 days."}), Policy().fallback),
        (says("zebrafinch"), Policy().fallback),
        (fails(400, "zebrafinch"), Policy().fallback),
    ],
)
def test_the_caller_the_record_and_a_retry_all_get_the_same_output(served, step, output, request):
    api, server = served
    api.script(WITHHOLDS, step)
    headers = {"Idempotency-Key": str(hash(request.node.name))}
    decision = server.client.post("/v1/gate", json=ESCALATED, headers=headers).json()
    assert (decision["deliver"], decision["output"]) == (False, output)
    assert asked(api.requests[1]) == {"query": ESCALATED["query"], "gaps": GAPS}
    assert server.client.get(f"/v1/decisions/{decision['id']}").json()["output"] == output
    assert server.client.post("/v1/gate", json=ESCALATED, headers=headers).json()["output"] == output
    assert not any(word in server.logs() for word in ("zebrafinch", "refund"))


@pytest.mark.parametrize(
    ("step", "output"),
    [
        (approves, RELEASED["answer"]),
        (fails(401), Policy().fallback),
        (says(verdict(followed_injection=True)), Policy().fallback),
    ],
)
def test_no_refusal_is_asked_for_a_delivered_unchecked_or_hijacked_answer(served, step, output):
    api, server = served
    api.script(step)
    assert server.client.post("/v1/gate", json=RELEASED).json()["output"] == output
    assert len(api.requests) == 1


def test_the_requests_deadline_covers_the_refusal(llm, analysing):
    llm.script(WITHHOLDS, says({"message": POLITE}, delay=4), fails(400))
    found = analysing(refusal_prompt=True, deadline=2)(ESCALATED)
    assert (found.output, len(llm.requests)) == (Policy().fallback, 3)


def test_the_setting_without_an_llm_stops_the_start(tmp_path):
    done = run_gate("diagnose", "-", cwd=tmp_path, env={"GATE_REFUSAL_PROMPT": "true"})
    assert (done.returncode, "GATE_JUDGE=anthropic" in done.stderr) == (2, True)
