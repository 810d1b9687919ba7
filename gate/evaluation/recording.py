"""`gate eval --record`: keeps the figures, so that `gate report` knows which prompts were measured."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from audit.evaluations import Evaluation
from audit.rates import false_release
from gate.evaluation.runs import Run, labels
from gate.evaluation.summary import Summary
from gate.settings import Settings
from gate.wiring import open_store


def check_store(settings: Settings) -> None:
    """Raises SetupError if the store would refuse, before a run that can be long and cost money."""

    async def check() -> None:
        async with open_store(settings) as store:
            await store.check()

    asyncio.run(check())


def record(settings: Settings, summary: Summary, runs: Sequence[Run]) -> str:
    """Stores the runs, and says what was stored."""
    evaluations = list(_evaluations(summary, runs, datetime.now(UTC)))

    async def save() -> None:
        async with open_store(settings) as store:
            await store.save_evaluations(evaluations)

    asyncio.run(save())
    versions = dict.fromkeys(one.prompt_version for one in evaluations if one.prompt_version)
    if not versions:
        return "Recorded. No row has a `generator.prompt_version`, so no prompt counts as evaluated."
    return f"Recorded the evaluation of prompt version {', '.join(versions)}."


def _evaluations(summary: Summary, runs: Sequence[Run], now: datetime) -> Iterator[Evaluation]:
    for run, figures in zip(runs, summary.candidates, strict=True):
        # A run that compares no versions can still hold several.
        versions = defaultdict(list)
        for trial in run.trials.values():
            versions[trial.sample.prompt_version].append(trial)
        for version, trials in versions.items():
            yield Evaluation(
                created_at=now,
                candidate=run.candidate.name,
                prompt_version=version,
                rows=len(trials),
                released=sum(trial.decision.decision == "release" for trial in trials),
                unchecked=sum(trial.unchecked for trial in trials),
                false_release=false_release(labels(trials)),
                policies=tuple(dict.fromkeys(trial.decision.policy for trial in trials)),
                passed=figures.passed,
            )
