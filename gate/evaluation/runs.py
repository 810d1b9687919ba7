"""Runs each candidate over the rows, through the same pipeline that serves requests."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import cache
from typing import Any

from audit.rates import Labelled
from gate.evaluation.candidates import Candidate
from gate.evaluation.samples import Dataset, Sample
from gate.files.shelf import Shelf, Shelved
from gate.judge import load_judge
from gate.pipeline import Pipeline
from gate.verifier import load_verifier
from gate.verifier.protocol import Verifier
from gate.verifier.settings import VerifierSettings
from rules.assessment import Outcome
from rules.decision import Decision, JudgeInfo, PolicyInfo

# Rows in flight also queue for the local verifier, and that wait counts toward their deadline.
_JUDGED_AT_ONCE = 8


@dataclass(frozen=True, slots=True)
class Figures:
    """The fields of a decision that are counted."""

    decision: Outcome
    sufficiency_score: float
    reasons: tuple[str, ...]
    judge: JudgeInfo
    policy: PolicyInfo
    latency_ms: float


@dataclass(frozen=True, slots=True)
class Trial:
    """One row, decided by one candidate. The whole decision waits on disk."""

    sample: Sample
    decision: Figures
    cost: float | None
    whole: Shelved[Decision]

    @property
    def unchecked(self) -> bool:
        return bool({"judge_failed", "verifier_failed"} & set(self.decision.reasons))


@dataclass(frozen=True)
class Run:
    """One column of the matrix: a candidate, on the answers of one generator prompt version if compared."""

    name: str
    candidate: Candidate
    prompt_version: str | None
    trials: dict[str, Trial]
    """By case. The same case has the same key in every run."""


def labels(trials: Sequence[Trial]) -> list[Labelled]:
    """The labelled ones, as the statistics read them."""
    return [
        Labelled(
            trial.decision.decision,
            trial.decision.sufficiency_score,
            trial.sample.grounded,
            abstention="abstention" in trial.decision.reasons,
            expected_decision=trial.sample.expected_decision,
        )
        for trial in trials
        if trial.sample.grounded is not None
    ]


def load_pipelines(candidates: Sequence[Candidate]) -> list[Pipeline]:
    """All are loaded before any runs, so a fault in the last wastes no work. Equal verifiers load once."""
    verifiers: dict[str, Verifier] = {}
    pipelines = []
    for candidate in candidates:
        settings = candidate.settings
        key = repr([getattr(settings, field) for field in VerifierSettings.model_fields])
        if key not in verifiers:
            verifiers[key] = load_verifier(settings)
        pipelines.append(Pipeline(verifiers[key], load_judge(settings), settings.deadline))
    return pipelines


async def run_all(
    dataset: Dataset,
    candidates: Sequence[Candidate],
    pipelines: Sequence[Pipeline],
    concurrency: int | None,
    advance: Callable[[], None],
) -> list[Run]:
    """One candidate after another, so that none slows another down. Closes the pipelines."""
    runs = []
    async with AsyncExitStack() as opened:
        for pipeline in pipelines:
            opened.push_async_callback(pipeline.aclose)
        for candidate, pipeline in zip(candidates, pipelines, strict=True):
            at_once = concurrency or 1
            if pipeline.judge:
                # Past the cap, rows would spend the judge's deadline waiting for a slot.
                at_once = min(concurrency or _JUDGED_AT_ONCE, candidate.settings.judge_max_in_flight)
            trials = await _decide(dataset.samples, candidate, pipeline, at_once, advance)
            if dataset.versioned:
                runs += _by_version(candidate, trials, alone=len(candidates) == 1)
            else:
                by_row = {str(number): trial for number, trial in enumerate(trials)}
                runs.append(Run(candidate.name, candidate, None, by_row))
    return runs


async def _decide(
    samples: Sequence[Sample],
    candidate: Candidate,
    pipeline: Pipeline,
    at_once: int,
    advance: Callable[[], None],
) -> list[Trial]:
    waiting = iter(enumerate(samples))
    trials: dict[int, Trial] = {}
    shelf = Shelf()
    # Most rows have equal ones, which are then held once.
    once: Callable[[Any], Any] = cache(lambda value: value)

    async def work() -> None:
        for number, sample in waiting:
            decision = (await pipeline.run(candidate.job(sample.job))).decision
            judge, prices = decision.judge, candidate.prices
            cost = prices.cost(judge.input_tokens, judge.output_tokens) if prices else None
            reasons, judge, policy = map(once, (decision.reasons, judge, decision.policy))
            figures = Figures(
                decision.decision, decision.sufficiency_score, reasons, judge, policy, decision.latency_ms
            )
            trials[number] = Trial(sample, figures, cost, shelf.keep(decision))
            advance()

    await asyncio.gather(*(work() for _ in range(min(at_once, len(samples)))))
    return [trials[number] for number in range(len(samples))]


def _by_version(candidate: Candidate, trials: Sequence[Trial], *, alone: bool) -> list[Run]:
    versions: dict[str | None, dict[str, Trial]] = defaultdict(dict)
    for trial in trials:
        versions[trial.sample.prompt_version][trial.sample.name] = trial
    prefix = "" if alone else f"{candidate.name} / "
    return [
        Run(f"{prefix}{version or '(no version)'}", candidate, version, cases)
        for version, cases in versions.items()
    ]
