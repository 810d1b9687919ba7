"""Prometheus metrics. Every label comes from a fixed set or from the operator's settings."""

import os
from collections.abc import Mapping
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, disable_created_metrics, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from gate.gauges import Collector, render_gauges
from gate.pipeline import Result
from gate.refusal import Code
from rules.assessment import JudgeFailure, Outcome
from rules.decision import Decision
from rules.diagnosis.table import RULES
from rules.diagnosis.vocabulary import SymptomId
from rules.policy import Policy
from rules.release import REASONS

_STAGES = ("claims", "verify", "judge", "embed", "forensics", "record", "total")
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 1.5, 2.5, 5, 10, 30)


class Metrics:
    """One process's metrics. With several workers, `render` adds up all of theirs."""

    def __init__(self, policies: Mapping[str, Policy]) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = CollectorRegistry()
        self._collectors: dict[str, Collector] = {}
        self._decisions = self._counter("decisions", "Decisions stored.", "decision", "mode", "policy")
        self._reasons = self._counter("reasons", "Reasons of stored decisions.", "reason", "mode", "policy")
        self._causes = self._counter("causes", "Root-cause rules of stored decisions.", "rule_id")
        self._symptoms = self._counter("symptoms", "Symptoms of stored decisions.", "symptom")
        self._refusals = self._counter("request_errors", "Requests answered with a problem document.", "code")
        self._replays = self._counter("idempotent_replays", "Retries that were given an earlier decision.")
        self._outcomes = self._counter("judge_outcomes", "LLM judge reviews, by how they ended.", "outcome")
        self._repairs = self._counter("judge_repairs", "Repair calls after an invalid reply.")
        self._tokens = self._counter("judge_tokens", "Tokens that the LLM judge used.", "direction")
        self._dropped = self._counter("judge_dropped_evidence_ids", "Evidence ids that the judge invented.")
        self._seconds = Histogram(
            "gate_stage_duration_seconds",
            "Latency by stage.",
            ["stage"],
            buckets=_SECONDS,
            registry=self._registry,
        )
        # A series that first appears at 1 shows no increase, so each starts at 0.
        for name, policy in policies.items():
            for mode in (policy.mode, "shadow"):
                for outcome in get_args(Outcome):
                    self._decisions.labels(outcome, mode, name)
                for reason in REASONS:
                    self._reasons.labels(reason, mode, name)
        for metric, values in (
            (self._causes, tuple(RULES)),
            (self._symptoms, get_args(SymptomId)),
            (self._refusals, get_args(Code)),
            (self._outcomes, ("ok", *get_args(JudgeFailure))),
            (self._tokens, ("input", "output")),
            (self._seconds, _STAGES),
        ):
            for value in values:
                metric.labels(value)

    def count_work(self, result: Result) -> None:
        """What a run of the pipeline cost, whether or not its decision is then stored."""
        for stage, seconds in result.stage_seconds.items():
            self.time(stage, seconds)
        if review := result.judge_review:
            self._outcomes.labels(review.failure or "ok").inc()
            self._repairs.inc(review.repairs)
            self._dropped.inc(review.info.dropped_evidence_ids)
            self._tokens.labels("input").inc(max(0, review.info.input_tokens or 0))
            self._tokens.labels("output").inc(max(0, review.info.output_tokens or 0))

    def count_decision(self, decision: Decision) -> None:
        """A decision that was stored."""
        policy = decision.policy
        self._decisions.labels(decision.decision, policy.mode, policy.name).inc()
        self._causes.labels(decision.rule_id).inc()
        for symptom in decision.symptoms:
            self._symptoms.labels(symptom.id).inc()
        for reason in decision.reasons:
            self._reasons.labels(reason, policy.mode, policy.name).inc()

    def count_replay(self) -> None:
        """A retry that was given its first decision."""
        self._replays.inc()

    def count_refusal(self, code: Code) -> None:
        """A request that was answered with a problem document."""
        self._refusals.labels(code).inc()

    def time(self, stage: str, seconds: float) -> None:
        """One stage of one request."""
        self._seconds.labels(stage).observe(seconds)

    def counter(self, name: str, meaning: str, *labels: str) -> Counter:
        """The counter `gate_NAME_total`, for a part that keeps its own metrics."""
        return self._counter(name, meaning, *labels)

    def add_collector(self, name: str, collector: Collector) -> None:
        """`await collector()` runs at each scrape and returns metrics made with `gate.gauges.gauge`."""
        self._collectors[name] = collector

    async def scrape(self) -> bytes:
        """What the workers counted, then what the collectors read now."""
        # Collectors go first, since one may add to a counter.
        gauges = await render_gauges(self._collectors)
        return self.render() + gauges

    def render(self) -> bytes:
        """The text exposition format."""
        if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
            return generate_latest(self._registry)
        merged = CollectorRegistry()
        MultiProcessCollector(merged)  # type: ignore[no-untyped-call]
        return generate_latest(merged)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"gate_{name}_total", meaning, labels, registry=self._registry)
