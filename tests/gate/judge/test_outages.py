"""An API that fails, through the real SDK and the whole pipeline."""

import logging
import socket
import time

import pytest

from gate.judge.breaker import Breaker
from tests.support.scripted_llm import Response, approves, completes, fails, says, verdict

MARKER = "zebrafinch"


# Running into either deadline would give another error than these.
@pytest.mark.parametrize(
    ("response", "error", "calls", "failure"),
    [
        (
            Response("<html>Sign in</html>", headers={"content-type": "text/html"}),
            "not_a_message",
            1,
            "invalid",
        ),
        (Response("{}"), "not_a_message", 1, "invalid"),
        (Response('{"content": ['), "not_a_message", 1, "invalid"),
        (Response('{"content": [{"type": "text", "text": 5}]}'), "not_a_message", 1, "invalid"),
        (Response('{"choices": []}'), "not_a_message", 1, "invalid"),
        (completes(content=5), "not_a_message", 1, "invalid"),
        (fails(200), "not_a_message", 1, "invalid"),
        (fails(307, location="/v1/messages"), "http_307", 1, "invalid"),
        (fails(400), "http_400", 1, "invalid"),
        (fails(401), "http_401", 1, "invalid"),
        (fails(429, retry_after="3600"), "http_429", 1, "unreachable"),
        (fails(529), "http_529", 2, "unreachable"),
        (Response('{"content"', headers={"content-length": "999"}), "connection_failed", 2, "unreachable"),
    ],
)
def test_an_api_fault_escalates_without_waiting_for_the_deadline(
    llm, judged, response, error, calls, failure
):
    llm.script(response)
    (result,) = judged().results(1)
    decision = result.decision
    assert (decision.decision, decision.reasons, decision.judge.error) == (
        "escalate",
        ("judge_failed",),
        error,
    )
    assert (len(llm.requests), result.judge_review.failure, decision.judge.input_tokens) == (
        calls,
        failure,
        None,
    )


@pytest.mark.parametrize("timing", [{"drip": 0.05}, {"delay": 60}])
def test_a_dripping_or_silent_server_escalates_at_the_deadline(llm, judged, timing):
    llm.script(says(verdict(), **timing))
    (result,) = judged(judge_deadline=0.4).results(1)
    assert (result.decision.decision, result.decision.judge.error) == ("escalate", "deadline")
    assert result.stage_seconds["judge"] < 3


def test_one_deadline_covers_both_calls(llm, judged):
    llm.script(says("no", delay=0.4), says(verdict(), delay=0.9))
    assert judged(judge_deadline=1.2).decide().judge.error == "no_json, then deadline"


def test_a_brief_outage_is_retried_and_is_not_a_repair(llm, judged):
    llm.script(fails(429, retry_after="0"), approves)
    decision = judged().decide()
    assert (decision.decision, decision.judge.attempts, len(llm.requests)) == ("release", 1, 2)


def test_a_policy_may_fall_back_when_nothing_listens(llm, judged, monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv(llm.url_variable, f"http://127.0.0.1:{unheard.getsockname()[1]}")
        decision = judged().decide(on_judge_failure="local")
    assert (decision.decision, decision.judge.kind, decision.judge.error) == (
        "release",
        "local",
        "connection_failed",
    )


def test_there_is_no_fallback_once_an_invalid_reply_was_seen(llm, judged):
    llm.script(says("no"), fails(529))
    decision = judged().decide(on_judge_failure="local")
    assert (decision.decision, decision.judge.error) == ("escalate", "no_json, then http_529")


def test_the_breaker_spares_a_failing_api_and_closes_when_it_recovers(llm, judged):
    llm.script(fails(503))
    gate = judged(judge_breaker_failures=2, judge_breaker_cooldown=0.8)
    assert [gate.decide().judge.error for _ in range(2)] == ["http_503", "breaker_open"]
    assert len(llm.requests) == 2
    llm.script(approves)
    time.sleep(0.8)
    assert [gate.decide().decision for _ in range(2)] == ["release", "release"]


def test_timeouts_open_the_breaker(llm, judged):
    llm.script(says(verdict(), delay=60))
    gate = judged(judge_breaker_failures=1, judge_deadline=0.2)
    assert [gate.decide().judge.error for _ in range(2)] == ["deadline", "breaker_open"]


def test_a_wrong_key_never_comes_to_look_like_an_outage(llm, judged):
    llm.script(fails(401))
    gate = judged(judge_breaker_failures=1)
    assert [gate.decide(on_judge_failure="local").decision for _ in range(3)] == ["escalate"] * 3


def test_an_open_breaker_admits_one_trial_for_each_cooldown():
    now = 0
    breaker = Breaker(2, 10, clock=lambda: now)
    breaker.failed()
    breaker.succeeded()
    breaker.failed()
    assert breaker.admits()
    breaker.failed()
    assert not breaker.admits()
    for now in (10, 20):
        assert [breaker.admits(), breaker.admits()] == [True, False], now


def test_calls_in_flight_are_capped_and_the_rest_wait_their_turn(llm, judged):
    inside, seen = [], []

    def slowly(request):
        inside.append(1)
        seen.append(len(inside))
        time.sleep(0.1)
        inside.pop()
        return approves(request)

    llm.script(slowly)
    results = judged(judge_max_in_flight=2).results(6)
    assert [result.decision.decision for result in results] == ["release"] * 6
    assert max(seen) == 2


def test_the_deadline_covers_the_wait_for_a_slot(llm, judged):
    llm.script(says(verdict(), delay=60))
    results = judged(judge_max_in_flight=1, judge_deadline=0.3).results(3)
    assert {result.decision.judge.error for result in results} <= {"deadline", "no_free_slot"}
    assert max(result.stage_seconds["judge"] for result in results) < 0.85


@pytest.mark.parametrize(
    "response",
    [
        fails(400, MARKER),
        Response(MARKER),
        says(MARKER),
        says(verdict(), stop=MARKER),
        says(verdict(label=MARKER) | {MARKER: MARKER}),
    ],
)
def test_neither_the_error_nor_the_logs_quote_the_user_or_the_model(llm, judged, caplog, capfd, response):
    caplog.set_level(logging.DEBUG)
    llm.script(response)
    decision = judged().decide(query=MARKER, answer=f"It is a {MARKER}.", passages=[MARKER])
    assert decision.judge.error
    assert MARKER not in decision.judge.model_dump_json() + caplog.text + "".join(capfd.readouterr())
