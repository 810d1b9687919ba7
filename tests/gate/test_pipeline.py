"""A stage that fails or overruns ends in an escalation, never in an exception or a release."""

import asyncio
import threading

import pytest

from gate.pipeline import Job, Pipeline
from gate.verifier.fast import FastVerifier
from gate.verifier.protocol import LocalReview
from rules.policy import Policy
from rules.trace import Trace

GROUNDED = Trace(answer="It ships today.", passages=["It ships today."])


class Broken(FastVerifier):
    def verify(self, case, deadline):
        raise ValueError(case.trace.answer)


class Forgetful(FastVerifier):
    def verify(self, case, deadline):
        return LocalReview((), ())


class Stuck(FastVerifier):
    def verify(self, case, deadline):
        threading.Event().wait(0.5)
        return super().verify(case, float("inf"))


def decide(verifier, trace=GROUNDED, policy=None, deadline=30):
    return asyncio.run(
        Pipeline(verifier, None, deadline).run(Job(trace, "default", policy or Policy()))
    ).decision


@pytest.mark.parametrize("verifier", [Broken, Forgetful, Stuck])
def test_an_unchecked_answer_escalates(verifier):
    decision = decide(verifier(), deadline=0.1)
    assert (decision.decision, decision.reasons, decision.sufficiency_score) == (
        "escalate",
        ("verifier_failed",),
        0,
    )
    assert decision.output == Policy().fallback


def test_shadow_mode_decides_as_usual_but_delivers():
    decision = decide(FastVerifier(), Trace(answer="It ships today."), Policy(mode="shadow"))
    assert (decision.decision, decision.deliver, decision.output) == ("hold", True, "It ships today.")


def test_an_invented_citation_is_a_gap():
    decision = decide(FastVerifier(), Trace(answer="It ships today [4].", passages=["It ships today."]))
    assert 'The citation "[4]" matches no passage.' in decision.gaps
