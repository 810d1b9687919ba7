import asyncio

import pytest

from gate.analysis.analyst import Analyst
from gate.intake import build_analysis_job
from gate.settings import Settings
from gate.wiring import build_pipeline
from tests.support.scripted_llm import PROVIDERS, ScriptedLLM


@pytest.fixture(params=PROVIDERS)
def llm(request, monkeypatch):
    with ScriptedLLM(request.param) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def analysing(llm):
    """`analysing(**settings)` gives a function from a request to its analysis, with the scripted LLM on."""
    with asyncio.Runner() as runner:
        opened = []

        def build(embedder=None, **given):
            settings = Settings(**given)
            pipeline = build_pipeline(settings)
            pipeline.embedder = embedder
            analyst = Analyst(pipeline, settings)
            opened.extend([analyst, pipeline])
            return lambda request: runner.run(analyst.analyze(build_analysis_job(request, settings)))

        yield build
        for part in opened:
            runner.run(part.aclose())
