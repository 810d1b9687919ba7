import asyncio

import pytest

from gate.judge import load_judge
from gate.judge.settings import JudgeSettings
from gate.pipeline import Job, Pipeline
from gate.verifier import load_verifier
from gate.verifier.settings import VerifierSettings
from rules.policy import Policy
from rules.trace import Trace
from tests.support.scripted_llm import PROVIDERS, ScriptedLLM

GROUNDED = {
    "query": "How long is the refund window?",
    "answer": "Refunds are accepted within 14 days.",
    "passages": [{"id": "policy-4", "text": "Refunds are accepted within 14 days. Shipping is free."}],
}


@pytest.fixture(params=PROVIDERS)
def llm(request, monkeypatch):
    """Each provider's scripted API, with the environment pointing at it."""
    with ScriptedLLM(request.param) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture(scope="session")
def local_verifier():
    return load_verifier(VerifierSettings(verifier="fast"))


class JudgedGate:
    """The real pipeline with the LLM judge on."""

    def __init__(self, runner, pipeline):
        self.runner = runner
        self.pipeline = pipeline

    def results(self, count, on_judge_failure="escalate", **fields):
        """Decides the grounded example `count` times at once, with `fields` replaced."""
        job = Job(Trace(**GROUNDED | fields), "default", Policy(on_judge_failure=on_judge_failure))

        async def together():
            return await asyncio.gather(*(self.pipeline.run(job) for _ in range(count)))

        return self.runner.run(together())

    def decide(self, **fields):
        return self.results(1, **fields)[0].decision


@pytest.fixture
def judged(llm, local_verifier):
    """Builds a JudgedGate from judge settings."""
    with asyncio.Runner() as runner:
        pipelines = []

        def build(**settings):
            chosen = {"judge": llm.provider, "judge_model": llm.env.get("GATE_JUDGE_MODEL")}
            judge = load_judge(JudgeSettings(**chosen | settings))
            pipelines.append(Pipeline(local_verifier, judge, deadline=30))
            return JudgedGate(runner, pipelines[-1])

        yield build
        for pipeline in pipelines:
            runner.run(pipeline.aclose())
