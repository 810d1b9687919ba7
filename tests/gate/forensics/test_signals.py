"""The signals that need no model, and what happens when measuring fails."""

import asyncio
import math
import random
import threading

import numpy as np
import pytest

from gate.forensics.context import duplicate_overlap
from gate.forensics.embedder import BUSY, FAILED, NO_MODEL, TOO_LONG, Embedder
from gate.forensics.stance import is_hedged
from gate.pipeline import Job, Pipeline
from gate.verifier.fast import FastVerifier
from rules.diagnosis.signals import SIGNALS
from rules.policy import Policy
from rules.trace import Trace

TEXTS = ["Orders ship today.", "Returns are free.", "We close on Sundays."]


class Axes:
    """Gives each text an axis of its own, and notes what it was asked."""

    def __init__(self):
        self.asked = []

    def embed(self, texts):
        self.asked += texts
        return np.eye(64, dtype=np.float32)[[self.asked.index(text) for text in texts]]


def job(scores=(None,) * 3, **fields):
    passages = [{"text": text, "score": score} for text, score in zip(TEXTS, scores, strict=True)]
    trace = {"query": "When do orders ship?", "answer": TEXTS[0], "passages": passages} | fields
    return Job(Trace(**trace), "default", Policy())


def decide(work, embedder=None):
    return asyncio.run(Pipeline(FastVerifier(), None, 30, embedder).run(work)).decision


def test_the_shape_of_scores_that_halve():
    found = decide(job((0.8, 0.4, 0.2))).forensics
    entropy = math.log(7) - 10 / 7 * math.log(2)
    assert (
        found.score_entropy,
        found.normalized_entropy,
        found.score_gap,
        found.decay_rate,
        found.tail_mass,
    ) == pytest.approx((entropy, entropy / math.log(3), 0.4, math.log(2), 1 / 7), abs=1e-4)


def test_the_geometry_of_passages_at_right_angles():
    found = decide(job(query=TEXTS[0]), Embedder(Axes(), 10)).forensics
    assert (
        found.chunk_spread,
        found.centroid_distance,
        found.query_isolation,
        found.noise_fraction,
    ) == pytest.approx((1, 1 - 3**-0.5, 1, 2 / 3), abs=1e-4)


@pytest.mark.parametrize(
    ("scores", "kind", "source"),
    [
        ((0.9, 0.5, 0.5), None, "caller"),
        ((0.2, 0.9, -0.1), "similarity", "caller"),
        ((1e308, 0, -1e308), "similarity", "caller"),
        ((0.9, 0.5, 0.4), "distance", "embeddings"),
        ((0.2, 0.5, 0.9), None, "embeddings"),
        ((12, 7, 3), None, "embeddings"),
        ((0.033, 0.03, 0.016), None, "embeddings"),
        ((0.9, None, 0.4), None, "embeddings"),
    ],
)
def test_only_similarities_are_taken_at_face_value(scores, kind, source):
    assert decide(job(scores, score_kind=kind), Embedder(Axes(), 10)).forensics.score_source == source


@pytest.mark.parametrize("embedded", [False, True])
@pytest.mark.parametrize("fields", [{}, {"answer": ""}, {"passages": []}, {"passages": [" "]}, {"query": ""}])
def test_every_null_signal_has_a_reason(fields, embedded):
    found = decide(job(**fields), Embedder(Axes(), 10) if embedded else None).forensics
    assert {name for name in SIGNALS if getattr(found, name) is None} == set(found.unavailable)
    assert found.passage_count is not None
    assert embedded or found.unavailable["chunk_spread"] == NO_MODEL


def test_failed_measuring_changes_no_decision(monkeypatch):
    monkeypatch.setattr("gate.pipeline.measure", lambda *_: 1 / 0)
    decision = decide(job())
    assert (decision.decision, decision.rule_id) == ("release", "R07")
    assert set(decision.forensics.unavailable) == set(SIGNALS)


def test_a_failed_model_or_too_much_text_costs_only_the_embedding_signals():
    for work, model, reason in [(job(), None, FAILED), (job(passages=[TEXTS[0] * 4000]), Axes(), TOO_LONG)]:
        found = decide(work, Embedder(model, 10)).forensics
        assert (found.unavailable["best_relevance"], found.faithfulness_score) == (reason, 1)


def test_a_decision_does_not_wait_for_a_busy_embedder():
    entered, free = threading.Event(), threading.Event()

    class Stuck(Axes):
        def embed(self, texts):
            entered.set()
            free.wait(5)
            return super().embed(texts)

    async def crowd():
        pipeline = Pipeline(FastVerifier(), None, 30, Embedder(Stuck(), 10))
        runs = [asyncio.create_task(pipeline.run(job())) for _ in range(8)]
        first = await next(asyncio.as_completed(runs))
        free.set()
        return first, await asyncio.gather(*runs)

    first, results = asyncio.run(crowd())
    assert (first.decision.decision, first.decision.forensics.unavailable["chunk_spread"]) == (
        "release",
        BUSY,
    )
    assert entered.is_set()
    assert any(result.decision.forensics.chunk_spread for result in results)


@pytest.mark.parametrize(("size", "times"), [(3, 1), (2, 2)])
def test_passage_vectors_are_cached_up_to_a_bound(size, times):
    embedder = Embedder(Axes(), size)
    decide(job(), embedder), decide(job(), embedder)
    assert embedder.model.asked.count(TEXTS[1]) == times


def test_a_near_duplicate_is_found_among_500_passages():
    chance = random.Random(0)
    passages = [frozenset(map(str, chance.sample(range(3000), 100))) for _ in range(499)]
    assert duplicate_overlap(passages) == 0
    assert duplicate_overlap([*passages, frozenset(sorted(passages[3])[10:])]) == 0.9


@pytest.mark.parametrize(
    ("text", "hedged"),
    [
        ("It opens in May.", False),
        ("The note is about the fee.", False),
        ("According to the documents, it is free.", False),
        ("You may have two guests.", False),
        ("The fee may be $5.", True),
        ("I think it is free.", True),
    ],
)
def test_only_doubt_is_a_hedge(text, hedged):
    assert is_hedged(text) == hedged


def test_the_diagnosis_is_counted_and_outlives_the_text(gate):
    decision = gate.post("/v1/gate", json={"query": "When do orders ship?", "answer": TEXTS[0]}).json()
    gate.delete(f"/v1/decisions/{decision['id']}/text")
    stored = gate.get(f"/v1/decisions/{decision['id']}").json()
    assert (stored["rule_id"], stored["text_available"]) == ("R09", False)
    assert all(
        stored[name] == decision[name] for name in ("recommendation", "diagnosis", "symptoms", "forensics")
    )
    counts = dict(line.rsplit(" ", 1) for line in gate.get("/metrics").text.splitlines())
    assert float(counts['gate_causes_total{rule_id="R09"}']) >= 1
    assert float(counts['gate_symptoms_total{symptom="empty_context_confident_answer"}']) >= 1
