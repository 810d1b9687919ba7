"""The HTML report: one file, with no script and nothing to fetch."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from audit.rates import reliability, risk_coverage
from gate.charts import Axis, Mark, Series, share_axis, xy_chart
from gate.evaluation import tables
from gate.evaluation.pages import page_templates
from gate.evaluation.runs import Run, Trial, labels
from gate.evaluation.summary import RunSummary, Summary, is_right

_MOST_MISTAKES = 10
_MOST_CASES = 200
_MOST_BAD_ROWS = 50
# The first few answers swing the risk between 0 and 100%, which must not set the scale of the rest.
_SCALED_FROM_COVERAGE = 0.1


@dataclass(frozen=True)
class Mistakes:
    """One kind of mistake by one candidate, the worst first."""

    title: str
    total: int
    worst: list[Trial]


def render_report(summary: Summary, runs: Sequence[Run]) -> str:
    """The whole page."""
    labelled = any(run.labelled for run in summary.candidates)
    cases = _cases(runs) if len(runs) > 1 else []
    return (
        page_templates()
        .get_template("report.html")
        .render(
            summary=summary,
            cautions=list(tables.cautions(summary)),
            verdict=tables.verdict,
            is_right=is_right,
            measures=tables.measures_table(summary),
            reasons=tables.reasons_table(summary),
            groups=list(tables.group_tables(summary)),
            risk_chart=_risk_chart(runs, summary.candidates) if labelled else None,
            reliability_chart=_reliability_chart(runs) if labelled else None,
            mistakes=[(run.name, _mistakes(run)) for run in runs] if labelled else [],
            cases=cases[:_MOST_CASES],
            case_count=len(cases),
            bad_rows=summary.bad_rows[:_MOST_BAD_ROWS],
        )
    )


def _risk_chart(runs: Sequence[Run], summaries: Sequence[RunSummary]) -> Markup:
    series = []
    heights = [0.0]
    for run, summary in zip(runs, summaries, strict=True):
        curve = risk_coverage(labels(list(run.trials.values())))
        heights += [point.risk for point in curve if point.coverage >= _SCALED_FROM_COVERAGE]
        found = summary.false_release
        marks = []
        if found.rate is not None and found.lower is not None and found.upper is not None:
            coverage = found.labelled / curve[-1].released
            note = f"{run.name}: releases {coverage:.0%}, of which {found.bad} of {found.labelled} are bad"
            marks.append(Mark(coverage, found.rate, note, (found.lower, found.upper)))
            heights.append(found.upper)
        series.append(Series(run.name, [(point.coverage, point.risk) for point in curve], marks))
    risk = share_axis("False-release rate", max(heights))
    return xy_chart("Risk against coverage", Axis("Answers released, best score first"), risk, series)


def _reliability_chart(runs: Sequence[Run]) -> Markup:
    series = []
    for run in runs:
        marks = []
        for found in reliability(labels(list(run.trials.values()))):
            good = found.grounded
            note = f"{run.name}: {good.count} of {good.total} grounded at a score of {found.mean_score:.2f}"
            bounds = None if good.lower is None or good.upper is None else (good.lower, good.upper)
            marks.append(Mark(found.mean_score, good.count / good.total, note, bounds))
        series.append(Series(run.name, [(mark.x, mark.y) for mark in marks], marks))
    score = Axis("Sufficiency score", percent=False)
    return xy_chart("Reliability of the score", score, Axis("Answers grounded"), series, diagonal=True)


def _mistakes(run: Run) -> list[Mistakes]:
    released, withheld, other = [], [], []
    for trial in sorted(run.trials.values(), key=lambda trial: -trial.decision.sufficiency_score):
        passed = trial.decision.decision == "release"
        if trial.sample.grounded is False and passed:
            released.append(trial)
        elif trial.sample.grounded and not passed:
            withheld.append(trial)
        elif is_right(trial) is False:
            other.append(trial)
    # A false alarm that pages someone is worse than one that waits in a queue.
    withheld.sort(key=lambda trial: (trial.decision.decision == "hold", trial.decision.sufficiency_score))
    kinds = {
        "Bad answers released": released,
        "Good answers withheld": withheld,
        "Other decisions than expected": other,
    }
    return [Mistakes(title, len(found), found[:_MOST_MISTAKES]) for title, found in kinds.items() if found]


def _cases(runs: Sequence[Run]) -> list[tuple[bool, list[Trial | None]]]:
    """Whether each case flipped, and its trial in each run. Those that flipped come first."""
    keys = dict.fromkeys(key for run in runs for key in run.trials)
    rows = [[run.trials.get(key) for run in runs] for key in keys]
    cases = [(len({trial.decision.decision for trial in row if trial}) > 1, row) for row in rows]
    return sorted(cases, key=lambda case: not case[0])
