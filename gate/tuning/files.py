"""Calibration on a file of labelled rows, which are scored by the pipeline that serves requests."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from audit.calibration import Item, Ladder
from gate.errors import SetupError
from gate.evaluation.samples import Sample, read_dataset
from gate.evaluation.terminal import print_bad_rows, progress
from gate.files.walk import Source
from gate.judge import load_judge
from gate.pipeline import Pipeline
from gate.settings import Settings
from gate.verifier import load_verifier

_JUDGED_AT_ONCE = 8


def read_labelled(source: Source, settings: Settings, policy: str) -> Sequence[Sample]:
    """All the rows or none: the ones that cannot be read might be the bad ones."""
    dataset = read_dataset([source], settings, policy, (), comparing=True)
    if dataset.bad_rows:
        print_bad_rows(dataset.bad_rows)
        raise SetupError("A certificate must cover every row. Mend those above.")
    if all(sample.grounded is None for sample in dataset.samples):
        raise SetupError("No row has `grounded`: true if the passages support every claim, else false.")
    return dataset.samples


async def score(samples: Sequence[Sample], settings: Settings, name: str) -> tuple[list[Item], int]:
    """The rows under one policy, and how many of them a checker failed on. One with no label is bad."""
    policy = settings.policies[name]
    pipeline = Pipeline(load_verifier(settings), load_judge(settings), settings.deadline)
    ladder, waiting = Ladder(policy), iter(samples)
    items: list[Item] = []
    unchecked: list[bool] = []

    async def work() -> None:
        for sample in waiting:
            result = await pipeline.run(replace(sample.job, policy_name=name, policy=policy))
            items.append(ladder.place(result.assessment, bool(sample.grounded)))
            unchecked.append(bool({"judge_failed", "verifier_failed"} & set(result.decision.reasons)))
            advance()

    at_once = min(_JUDGED_AT_ONCE, settings.judge_max_in_flight) if pipeline.judge else 1
    try:
        with progress(len(samples)) as advance:
            await asyncio.gather(*(work() for _ in range(at_once)))
    finally:
        await pipeline.aclose()
    return items, sum(unchecked)
