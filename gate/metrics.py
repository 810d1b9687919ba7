"""Prometheus metrics. Every label comes from a fixed set or from the operator's settings."""

import copy
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.multiprocess import MultiProcessCollector, mark_process_dead

from gate.analysis.analyst import TokenUse
from gate.gauges import Collector, render_gauges
from gate.overload.refusals import Cause, Overloaded
from gate.pipeline import Result
from gate.refusal import Code, Refusal
from rules.assessment import JudgeFailure, Outcome
from rules.decision import Decision
from rules.diagnosis.table import RULES
from rules.diagnosis.vocabulary import SymptomId
from rules.policy import Policy
from rules.release import REASONS

_STAGES = ("claims", "verify", "judge", "embed", "forensics", "record", "total")
_TRAFFIC = ("inline", "shadow")
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 1.5, 2.5, 5, 10, 30)


class Metrics:
    """One process's metrics. With several workers, `render` adds up all of theirs."""

    def __init__(self, policies: Mapping[str, Policy]) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = CollectorRegistry()
        self._traffic = "inline"
        self._collectors: dict[str, Collector] = {}
        self._decisions = self._counter("decisions", "Decisions stored.", "decision", "mode", "policy")
        self._reasons = self._counter("reasons", "Reasons of stored decisions.", "reason", "mode", "policy")
        self._causes = self._counter("causes", "Root-cause rules of stored decisions.", "rule_id")
        self._symptoms = self._counter("symptoms", "Symptoms of stored decisions.", "symptom")
        self._refusals = self._counter("request_errors", "Requests answered with a problem document.", "code")
        self._shed = self._counter("requests_shed", "Requests refused as overloaded.", "cause")
        self._replays = self._counter("idempotent_replays", "Retries that were given an earlier decision.")
        self._outcomes = self._counter("judge_outcomes", "How LLM judge reviews ended.", "outcome", "traffic")
        self._repairs = self._counter("judge_repairs", "Repair calls after an invalid reply.")
        self._tokens = self._counter("judge_tokens", "Tokens that the LLM used.", "direction", "use")
        self._dropped = self._counter("judge_dropped_evidence_ids", "Evidence ids that the judge invented.")
        self._seconds = Histogram(
            "gate_stage_duration_seconds",
            "Latency by stage.",
            ["stage", "traffic"],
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
            (self._shed, get_args(Cause)),
        ):
            for value in values:
                metric.labels(value)
        for traffic in _TRAFFIC:
            for stage in _STAGES:
                self._seconds.labels(stage, traffic)
            for ending in ("ok", *get_args(JudgeFailure)):
                self._outcomes.labels(ending, traffic)
        for use in get_args(TokenUse):
            self.count_tokens(use, 0, 0)

    def for_shadow(self) -> "Metrics":
        """The same metrics, for work that no caller waits for."""
        view = copy.copy(self)
        view._traffic = "shadow"
        return view

    def count_work(self, result: Result) -> None:
        """What a run of the pipeline cost, whether or not its decision is then stored."""
        for stage, seconds in result.stage_seconds.items():
            self.time(stage, seconds)
        if review := result.judge_review:
            self._outcomes.labels(review.failure or "ok", self._traffic).inc()
            self._repairs.inc(review.repairs)
            self._dropped.inc(review.info.dropped_evidence_ids)

    def count_tokens(self, use: TokenUse, taken: int | None, written: int | None) -> None:
        """What the LLM's API reported for one question."""
        self._tokens.labels("input", use).inc(max(0, taken or 0))
        self._tokens.labels("output", use).inc(max(0, written or 0))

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

    def count_refusal(self, refusal: Refusal) -> None:
        """A request that was answered with a problem document."""
        self._refusals.labels(refusal.code).inc()
        if isinstance(refusal, Overloaded):
            self._shed.labels(refusal.cause).inc()

    def time(self, stage: str, seconds: float) -> None:
        """One stage of one request."""
        self._seconds.labels(stage, self._traffic).observe(seconds)

    def counter(self, name: str, meaning: str, *labels: str) -> Counter:
        """The counter `gate_NAME_total`, for a part that keeps its own metrics."""
        return self._counter(name, meaning, *labels)

    def live_gauge(self, name: str, meaning: str) -> Gauge:
        """The gauge `gate_NAME`, added up over the workers that are alive."""
        return Gauge(f"gate_{name}", meaning, registry=self._registry, multiprocess_mode="livesum")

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
        _forget_dead_workers(Path(os.environ["PROMETHEUS_MULTIPROC_DIR"]))
        merged = CollectorRegistry()
        MultiProcessCollector(merged)  # type: ignore[no-untyped-call]
        return generate_latest(merged)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"gate_{name}_total", meaning, labels, registry=self._registry)


def _forget_dead_workers(folder: Path) -> None:
    """Their counts stay, since a counter must not fall. Their gauges would be stuck, so those go."""
    for pid in {int(file.stem.rpartition("_")[2]) for file in folder.glob("gauge_live*.db")}:
        try:
            os.kill(pid, 0)
        except (ProcessLookupError, PermissionError):
            # Another worker may be doing the same.
            with suppress(FileNotFoundError):
                mark_process_dead(pid, str(folder))  # type: ignore[no-untyped-call]
