"""A summary as tables of words, which the terminal and the HTML report both show."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from audit.rates import Detection, FalseRelease, Share
from gate.evaluation.samples import GOLDEN_NAME
from gate.evaluation.summary import Limit, RunSummary, Summary

UNKNOWN = "n/a"


@dataclass(frozen=True)
class Table:
    """Its first `labels` columns name the row, and the rest hold figures."""

    title: str
    head: tuple[str, ...]
    rows: list[tuple[str, ...]]
    labels: int = 1


def percent(value: float | None) -> str:
    """Never rounds a rate that is not 0 down to it."""
    if value is None:
        return UNKNOWN
    return f"{value * 100:.1g}%" if 0 < value < 0.001 else f"{value:.1%}"


def decimal(value: float | None) -> str:
    """Three places."""
    return UNKNOWN if value is None else f"{value:.3f}"


def interval(rate: FalseRelease | Share) -> str:
    """From the lower bound to the upper."""
    return UNKNOWN if rate.rate is None else f"{percent(rate.lower)} to {percent(rate.upper)}"


def _share(share: Share) -> str:
    return f"{percent(share.rate)} ({share.count}/{share.total})" if share.total else UNKNOWN


def _false_release(found: FalseRelease) -> str:
    return f"{percent(found.rate)} ({found.bad}/{found.labelled})" if found.labelled else UNKNOWN


def _pair(found: Detection) -> str:
    if found.precision is None and found.recall is None:
        return UNKNOWN
    return f"{percent(found.precision)}, {percent(found.recall)}"


def _expected(run: RunSummary, outcome: str) -> str:
    return _pair(getattr(run.by_expected, outcome)) if run.by_expected else UNKNOWN


def _tokens(run: RunSummary) -> str:
    if run.input_tokens is None or run.output_tokens is None:
        return UNKNOWN
    return f"{run.input_tokens:,}, {run.output_tokens:,}"


def _flips(run: RunSummary) -> str:
    if run.against_first is None:
        return UNKNOWN
    return f"{len(run.against_first.flips)} of {run.against_first.shared_cases}"


def _effects(run: RunSummary) -> str:
    if run.against_first is None or not run.labelled:
        return UNKNOWN
    effects = Counter(flip.effect for flip in run.against_first.flips)
    return f"{effects['fixed']}, {effects['broken']}"


def _policies(run: RunSummary) -> str:
    return ", ".join(dict.fromkeys(f"{policy.name} at {policy.threshold:g}" for policy in run.policies))


_PRIMARY = "False-release rate"
_MEASURES: dict[str, Callable[[RunSummary], str]] = {
    _PRIMARY: lambda run: _false_release(run.false_release),
    "Its 95% interval": lambda run: interval(run.false_release),
    "Bad answers released": lambda run: _share(run.bad_released),
    "Good answers withheld": lambda run: _share(run.good_withheld),
    "Good answers escalated": lambda run: _share(run.good_escalated),
    "F1": lambda run: decimal(run.withheld.f1),
    "AUROC": lambda run: decimal(run.auroc),
    "Withheld: precision, recall": lambda run: _pair(run.withheld),
    "Hold: precision, recall": lambda run: _pair(run.by_grounded.hold),
    "Escalate: precision, recall": lambda run: _pair(run.by_grounded.escalate),
    "Expected hold: precision, recall": lambda run: _expected(run, "hold"),
    "Expected escalate: precision, recall": lambda run: _expected(run, "escalate"),
    "Rows, labelled": lambda run: f"{run.rows}, {run.labelled}",
    "Released, held, escalated": lambda run: ", ".join(map(str, run.decisions.values())),
    "Abstentions": lambda run: str(run.reasons.get("abstention", 0)),
    "Flipped against the first": _flips,
    "Flips: fixed, broken": _effects,
    "Latency in ms: median, p95": lambda run: f"{run.latency_ms.p50:,.1f}, {run.latency_ms.p95:,.1f}",
    "Tokens: in, out": _tokens,
    "Cost": lambda run: UNKNOWN if run.cost is None else f"{run.cost:,.4f}",
    "Verifier": lambda run: run.verifier,
    "Judge": lambda run: run.judge_model or "local",
    "Judge prompt": lambda run: run.judge_prompt_version or UNKNOWN,
    "Policy": _policies,
}


def measures_table(summary: Summary) -> Table:
    """A column for each candidate. A measure that none has is left out, but for the primary one."""
    runs = summary.candidates
    rows = [(name, *map(words, runs)) for name, words in _MEASURES.items()]
    known = [row for row in rows if row[0] == _PRIMARY or set(row[1:]) != {UNKNOWN}]
    return Table("Measures", ("", *(run.name for run in runs)), known)


def group_tables(summary: Summary) -> Iterator[Table]:
    """One for each `--by` field, with the candidates together under each value."""
    several = len(summary.candidates) > 1
    figures = ("Released", "False release", "Bad released", "Good withheld", "F1", "AUROC")
    for field in summary.candidates[0].by:
        groups = [(group, run) for run in summary.candidates for group in run.by[field]]
        groups.sort(key=lambda pair: (pair[0].value is None, pair[0].value or ""))
        rows = [
            (
                "(none)" if group.value is None else group.value,
                *([run.name] if several else []),
                f"{group.decisions['release']}/{group.rows}",
                _false_release(group.false_release),
                _share(group.bad_released),
                _share(group.good_withheld),
                decimal(group.withheld.f1),
                decimal(group.auroc),
            )
            for group, run in groups
        ]
        names = (field, "Candidate") if several else (field,)
        yield Table(f"By {field}", (*names, *figures), rows, len(names))


def reasons_table(summary: Summary) -> Table:
    """How often each reason was given. An answer can have several."""
    runs = summary.candidates
    reasons = sum((Counter(run.reasons) for run in runs), Counter[str]())
    rows = [(name, *(str(run.reasons.get(name, 0)) for run in runs)) for name, _ in reasons.most_common()]
    return Table("Reasons", ("", *(run.name for run in runs)), rows)


def cautions(summary: Summary) -> Iterator[str]:
    """What a reader must know before trusting the figures."""
    if GOLDEN_NAME in summary.files:
        yield "The golden set is model-written and model-labelled: a smoke test, not a measure of accuracy."
    if summary.bad_rows:
        yield f"Bad rows, left out of every figure: {len(summary.bad_rows)}."
    first = summary.candidates[0]
    for run in summary.candidates:
        if run.unchecked:
            yield f"{run.name}: a checker failed on {run.unchecked} of {run.rows} rows, which escalated."
        if run.judge_errors:
            errors = "; ".join(f"{error} ({count})" for error, count in run.judge_errors.items())
            yield f"{run.name}: judge errors: {errors}."
        if run.against_first and run.against_first.shared_cases < max(run.rows, first.rows):
            yield (
                f"{run.name} has {run.rows} cases and {first.name} has {first.rows}, "
                f"{run.against_first.shared_cases} in common: their figures are not over the same cases."
            )


def verdict(run: RunSummary, limit: Limit) -> str:
    """Why a candidate met the limit or did not."""
    found = run.false_release
    if found.rate is None:
        return f"FAIL {run.name}: the false-release rate is unknown, as no labelled claim was released."
    what, value = ("rate", found.rate) if limit.compares == "rate" else ("rate's upper bound", found.upper)
    word, side = ("PASS", "within") if run.passed else ("FAIL", "over")
    most = f"{limit.max_false_release * 100:g}%"
    return f"{word} {run.name}: the false-release {what}, {percent(value)}, is {side} the limit of {most}."
