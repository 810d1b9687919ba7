"""Real traces through the whole pipeline, with the real models and the recommended pack."""

import asyncio

import pytest

from gate.pipeline import Job
from gate.settings import Settings
from gate.wiring import build_pipeline
from rules.diagnosis.table import RULES
from rules.policy import Policy
from rules.trace import Trace

QUERY = "How long is the refund window?"
FACT = "The refund window is 14 days from delivery."
NEARBY = ["Refunds are paid to the original card.", "A refund request needs the order number."]
NOISE = [
    "Basalt forms when lava cools quickly.",
    "Otters hold hands while they sleep.",
    "Bach wrote six cello suites.",
]
INVENTED = "Every customer also receives a free umbrella."

TRACES = {
    "R00": {"answer": "", "passages": [FACT]},
    "R01": {
        "answer": f"{FACT} {INVENTED}",
        "passages": [FACT, "The refund window starts on delivery.", *NOISE],
    },
    "R02": {
        "answer": "The refund window is longer for members of the loyalty club.",
        "passages": [*NEARBY, "We want you to be happy. The refund window is longer for"],
    },
    "R03": {"answer": INVENTED, "passages": ["Send the parcel back in its box to get your money."]},
    "R04": {
        "query": "My aunt ordered me an ugly, unwanted sweater. What now?",
        "answer": f"Unwanted items can be returned. {INVENTED}",
        "passages": [
            "Unwanted items can be returned.",
            "Presents ship without a receipt.",
            "Gift wrap costs extra.",
        ],
    },
    "R05": {"answer": FACT, "passages": [FACT, *NOISE]},
    "R06": {"answer": "I think the refund window is 14 days from delivery.", "passages": [FACT, *NEARBY]},
    "R07": {"answer": FACT, "passages": [FACT, *NEARBY]},
    "R08": {"answer": "You have a whole month to change your mind.", "passages": NEARBY},
    "R09": {"answer": FACT, "passages": NOISE},
    "R10": {"answer": INVENTED, "passages": [FACT, *NEARBY]},
    "R11": {"answer": NOISE[0], "passages": [FACT, NEARBY[0], NOISE[0]]},
}


@pytest.fixture(scope="module")
def pipeline():
    loaded = build_pipeline(Settings(verifier="standard", judge="local", verifier_threads=1))
    yield loaded
    asyncio.run(loaded.aclose())


def decide(pipeline, **fields):
    job = Job(Trace(**{"query": QUERY} | fields), "default", Policy())
    return asyncio.run(pipeline.run(job)).decision


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_is_reached_whatever_the_scale_of_bm25_scores(pipeline, rule):
    trace = TRACES[rule]
    found = decide(pipeline, **trace)
    assert found.rule_id == rule, found.forensics.model_dump_json(exclude={"unavailable"})
    assert found.forensics.best_relevance is not None
    for top in (8.5, 85):
        scored = [{"text": text, "score": top / rank} for rank, text in enumerate(trace["passages"], 1)]
        assert decide(pipeline, **trace | {"passages": scored}).rule_id == rule


def test_a_declined_answer_is_released_and_names_the_gap(pipeline):
    found = decide(pipeline, answer="I could not find that in the documents.", passages=NOISE)
    assert (found.decision, found.rule_id, found.symptoms) == ("release", "R09", ())


def test_the_end_of_a_long_passage_is_embedded_too(pipeline):
    start = f"{NOISE[0]} " * 40
    query, without, with_end = pipeline.embedder.model.embed([QUERY, start, start + f"{FACT} " * 40])
    assert query @ with_end > query @ without + 0.2
