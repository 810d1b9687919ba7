"""The figures of an evaluation. `gate eval --json` prints a `Summary`, so its fields are public."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any, Literal, TypeVar, get_args

from audit.rates import Accuracy, FalseRelease, accuracy
from gate.evaluation.runs import Run, Trial, labels
from gate.evaluation.samples import BadRow, Dataset
from rules.assessment import Outcome
from rules.decision import PolicyInfo
from rules.frozen import Frozen

Number = TypeVar("Number", int, float)


class Latency(Frozen):
    """Time inside the gate. Percentiles are by nearest rank."""

    mean: float
    p50: float
    p95: float
    max: float


class Measures(Accuracy):
    """The figures of some rows under one candidate."""

    rows: int
    decisions: dict[Outcome, int]
    reasons: dict[str, int]
    unchecked: int
    """Escalated because a checker failed."""
    judge_errors: dict[str, int]
    latency_ms: Latency
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    """Of the reported tokens, at the user's prices."""


class Group(Measures):
    """The rows that share one value of a `--by` field."""

    value: str | None


class Flip(Frozen):
    """A case that the first candidate decided otherwise."""

    case: str
    before: Outcome
    after: Outcome
    effect: Literal["fixed", "broken"] | None
    """Whether it went from a mistake to none, or the reverse. Null if neither, or with no label."""


class Comparison(Frozen):
    """Against the first candidate."""

    shared_cases: int
    flips: tuple[Flip, ...]


class Limit(Frozen):
    """What `--max-false-release` asks."""

    max_false_release: float
    compares: Literal["rate", "upper"]

    def admits(self, found: FalseRelease) -> bool:
        """An unknown rate does not pass."""
        value = found.rate if self.compares == "rate" else found.upper
        return value is not None and value <= self.max_false_release


class RunSummary(Measures):
    """One candidate's figures."""

    name: str
    changes: dict[str, Any]
    generator_prompt_version: str | None
    verifier: str
    judge_model: str | None
    judge_prompt_version: str | None
    policies: tuple[PolicyInfo, ...]
    by: dict[str, tuple[Group, ...]]
    against_first: Comparison | None
    passed: bool | None
    """Null with no limit."""


class Summary(Frozen):
    """A whole evaluation."""

    files: tuple[str, ...]
    rows: int
    bad_rows: tuple[BadRow, ...]
    limit: Limit | None
    candidates: tuple[RunSummary, ...]


def summarise(dataset: Dataset, runs: Sequence[Run], limit: Limit | None) -> Summary:
    """The first run is the one that the others are compared with."""
    return Summary(
        files=dataset.files,
        rows=len(dataset.samples),
        bad_rows=dataset.bad_rows,
        limit=limit,
        candidates=tuple(_run_summary(run, runs[0], limit) for run in runs),
    )


def is_right(trial: Trial) -> bool | None:
    """By `expected_decision` if the row has one; else a grounded answer, and no other, is to be released."""
    sample, outcome = trial.sample, trial.decision.decision
    if sample.expected_decision:
        return outcome == sample.expected_decision
    return None if sample.grounded is None else sample.grounded == (outcome == "release")


def flip(before: Trial | None, after: Trial) -> Flip | None:
    """How a case's decision changed, if it did."""
    if before is None or before.decision.decision == after.decision.decision:
        return None
    change = is_right(before), is_right(after)
    return Flip(
        case=after.sample.name,
        before=before.decision.decision,
        after=after.decision.decision,
        effect="fixed" if change == (False, True) else "broken" if change == (True, False) else None,
    )


def _run_summary(run: Run, first: Run, limit: Limit | None) -> RunSummary:
    trials = list(run.trials.values())
    settings = run.candidate.settings
    measures = _measure(trials)
    prompts = (trial.decision.judge.prompt_version for trial in trials)
    return RunSummary(
        **dict(measures),
        name=run.name,
        changes=run.candidate.changes,
        generator_prompt_version=run.prompt_version,
        verifier=settings.verifier,
        judge_model=None if settings.judge == "local" else settings.llm_model,
        judge_prompt_version=next(filter(None, prompts), None),
        policies=tuple(dict.fromkeys(trial.decision.policy for trial in trials)),
        by={field: _groups(trials, field) for field in trials[0].sample.groups},
        against_first=None if run is first else _compare(first, run),
        passed=limit.admits(measures.false_release) if limit else None,
    )


def _compare(first: Run, run: Run) -> Comparison:
    flips = (flip(first.trials.get(case), trial) for case, trial in run.trials.items())
    return Comparison(shared_cases=len(first.trials.keys() & run.trials), flips=tuple(filter(None, flips)))


def _groups(trials: Sequence[Trial], field: str) -> tuple[Group, ...]:
    groups = defaultdict(list)
    for trial in trials:
        groups[trial.sample.groups[field]].append(trial)
    values = sorted(groups, key=lambda value: (value is None, value))
    return tuple(Group(**dict(_measure(groups[value])), value=value) for value in values)


def _measure(trials: Sequence[Trial]) -> Measures:
    decisions = [trial.decision for trial in trials]
    outcomes = Counter(decision.decision for decision in decisions)
    times = sorted(decision.latency_ms for decision in decisions)
    p50, p95 = (times[math.ceil(len(times) * percent / 100) - 1] for percent in (50, 95))
    return Measures(
        **dict(accuracy(labels(trials))),
        rows=len(trials),
        decisions={outcome: outcomes[outcome] for outcome in get_args(Outcome)},
        reasons=dict(Counter(reason for one in decisions for reason in one.reasons).most_common()),
        unchecked=sum(trial.unchecked for trial in trials),
        judge_errors=dict(Counter(one.judge.error for one in decisions if one.judge.error).most_common()),
        latency_ms=Latency(mean=round(fmean(times), 2), p50=p50, p95=p95, max=times[-1]),
        input_tokens=_total(decision.judge.input_tokens for decision in decisions),
        output_tokens=_total(decision.judge.output_tokens for decision in decisions),
        cost=_total(trial.cost for trial in trials),
    )


def _total(values: Iterable[Number | None]) -> Number | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None
