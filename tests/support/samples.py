"""A store filled with decisions of chosen scores, draws and times, with no gate running."""

import asyncio
import json
import random
import secrets
import uuid
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import pytest

from audit.labels import NewLabel
from audit.record import Record
from audit.sample import Sample
from audit.stats import Statistics
from audit.stats_model import StatsQuery
from audit.text import Text
from gate.settings import Settings
from gate.tuning.scorers import policies_with_scorers
from gate.verifier.version import source_version
from gate.wiring import build_store
from rules.assessment import Assessment, ClaimAssessment, LocalReading
from rules.policy import Policy
from rules.release import apply_policy
from rules.trace import Trace
from tests.support.commands import commands

_STORED = json.loads((Path(__file__).parents[1] / "audit" / "format_1.json").read_text())
_RECORD, _TEXT = Record.model_validate(_STORED["record"]), Text.model_validate(_STORED["text"])
# Each command would hash the verifier's source again, which is most of its time.
_source_version = cache(source_version)


def assessed(support, **reading):
    """An answer of one claim. With no support, an abstention."""
    return Assessment(claims=(ClaimAssessment(local=LocalReading(support=support, **reading)),))


@cache
def fast_scorer():
    return asyncio.run(policies_with_scorers(Settings(verifier="fast")))["default"][1]


class Filled:
    def __init__(self, url, run):
        self.env = {"GATE_REDIS_URL": url, "GATE_REDIS_PREFIX": f"{uuid.uuid4().hex}:"}
        self.prefix, self.run = self.env["GATE_REDIS_PREFIX"], run
        self.store = build_store(Settings(redis_prefix=self.prefix), url)
        self.sample = Sample(self.store)
        self._chance = random.Random(0)

    def add(self, support=0.9, grounded=None, *, rate=1.0, draw=None, at=None, request=None, **more):
        """Saves a decision, labels it unless `grounded` is None, and gives its id."""
        decision_id = more.pop("id", None) or secrets.token_hex(16)
        found = assessed(support, contradicted=more.pop("contradicted", False))
        ruling = apply_policy(found, Policy())
        draw = self._chance.random() if draw is None else draw
        policy = {"name": "default", "mode": "enforce", "scorer_version": fast_scorer()} | more
        record = _RECORD.model_copy(
            update={
                "id": decision_id,
                "created_at": at or datetime.now(UTC),
                "decision": ruling.decision,
                "reasons": ruling.reasons,
                "sufficiency_score": ruling.score,
                "rule_id": "fine" if ruling.decision == "release" else "faulty",
                "assessment": found,
                "policy": _RECORD.policy.model_copy(update=policy),
                "draw": draw,
                "sample_rate": rate,
                "sampled": draw < rate,
            }
        )
        text = _TEXT.model_copy(update={"request": Trace.model_validate(request)}) if request else _TEXT
        self.run(self.store.save(record, text))
        if grounded is not None:
            self.label(decision_id, grounded)
        return decision_id

    def label(self, decision_id, grounded, reviewer="first", **more):
        return self.run(
            self.sample.label(decision_id, NewLabel(grounded=grounded, reviewer=reviewer, **more))
        )

    def history(self, decision_id):
        return self.run(self.sample.history(decision_id))

    def stats(self, **query):
        return self.run(Statistics(self.sample).stats(StatsQuery(**query)))


@pytest.fixture
def filled(redis_server, monkeypatch):
    """Commands that the test runs reach the same store."""
    with asyncio.Runner() as runner:
        filled = Filled(redis_server.url, runner.run)
        for name, value in filled.env.items():
            monkeypatch.setenv(name, value)
        yield filled
        runner.run(filled.store.aclose())


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("gate.verifier.fast.source_version", _source_version)
    with commands(tmp_path, monkeypatch, capsys) as run:
        yield run
