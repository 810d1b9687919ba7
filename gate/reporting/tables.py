"""A report as words and tables, which the terminal and the HTML page both show."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import get_args

from audit.feedback import Signal
from gate.evaluation.tables import UNKNOWN, Table, percent
from gate.reporting.model import Cause, Group, PassageFeedback, PromptVersion, Report

_SIGNALS = tuple(signal.capitalize() for signal in get_args(Signal))


def subtitle(report: Report) -> str:
    """What was read."""
    parts = [f"{report.answers:,} answer{'s' * (report.answers != 1)} from {report.source}"]
    if report.first:
        parts.append(f"{_minute(report.first)} to {_minute(report.last)} UTC")
    return ", ".join([*parts, *(f"{name} = {value}" for name, value in report.filters.items())])


def nothing_found(report: Report) -> str:
    """What to do about a report with no answers."""
    if report.filters:
        return "No answer matches these filters."
    return "Nothing is recorded yet. Send answers to POST /v1/gate, or name a file: gate report FILE."


def notices(report: Report) -> list[str]:
    """What needs attention before the figures."""
    symptoms = (f"{one.id}: {one.evidence} {one.intervention}" for one in report.traffic_symptoms)
    return [*symptoms, *report.warnings]


def headlines(report: Report) -> Iterator[tuple[str, str, str]]:
    """Each measure's name, value and detail."""
    support, answerable, empty = report.support, report.answerable_failures, report.empty_retrievals
    trips, tokens, decisions = report.guardrails, report.prompt_tokens, report.decisions
    unknown = trips.trips - answerable.total
    yield "Support rate", percent(support.rate), f"{support.count:,} of {support.total:,} claims"
    yield (
        "Guardrail trips per 1,000",
        _tenths(trips.per_thousand),
        f"{decisions['hold']:,} held, {decisions['escalate']:,} escalated, {decisions['release']:,} released",
    )
    yield (
        "Answerable failures",
        percent(answerable.rate),
        f"{answerable.count:,} of {answerable.total:,} appear to have had the answer in their passages"
        + (f"; unknown for {unknown:,} more" if unknown else ""),
    )
    yield (
        "Empty retrievals",
        f"{empty.count:,}",
        f"{empty.declined:,} declined, {empty.asserted:,} answered anyway"
        f" ({empty.asserted_and_delivered:,} delivered), {empty.unchecked:,} unchecked",
    )
    if tokens:
        detail = f"p50 {tokens.p50:,}, max {tokens.max:,}, over {tokens.reported:,} answers"
        yield "Prompt tokens, p95", f"{tokens.p95:,}", detail
    else:
        yield "Prompt tokens, p95", UNKNOWN, "No answer gave generator.prompt_tokens"
    signals = ", ".join(f"{count:,} {signal}" for signal, count in report.feedback.items() if count)
    yield "User feedback", f"{sum(report.feedback.values()):,}", signals or "None received"


def rankings(report: Report) -> list[tuple[str, tuple[Cause, ...]]]:
    """Those that are not empty, with their titles."""
    titled = {"Root causes": report.causes, "Symptoms": report.symptoms, "Context findings": report.findings}
    return [(title, causes) for title, causes in titled.items() if causes]


def label(cause: Cause) -> str:
    """Its id, with its name if that says more."""
    return cause.id if cause.name == cause.id else f"{cause.id} {cause.name}"


def extent(cause: Cause) -> str:
    """How often it was seen."""
    return f"{cause.withheld:,} withheld of {cause.count:,} ({percent(cause.share)} of answers)"


def detail_tables(report: Report) -> list[Table]:
    """Those that have rows."""
    shown, total = len(report.passages), report.passages_with_feedback
    reasons = report.guardrails.reasons_per_thousand
    tables = (
        Table(
            f"By {report.by}",
            (
                str(report.by).capitalize(),
                "Top cause",
                "Answers",
                "Support",
                "Trips/1,000",
                "Answerable",
                "Empty",
                "Tokens p95",
            ),
            list(map(_group_row, report.groups)),
            labels=2,
        ),
        Table(
            "Trips by reason", ("Reason", "Per 1,000"), [(name, _tenths(n)) for name, n in reasons.items()]
        ),
        Table(
            "Prompt versions",
            ("Version", "First seen", "Evaluation", "Answers", "Withheld"),
            list(map(_version_row, report.prompt_versions)),
            labels=3,
        ),
        Table(
            "Feedback by passage" + (f" ({shown} of {total:,})" if shown < total else ""),
            ("Passage", "Text", *_SIGNALS),
            list(map(_passage_row, report.passages)),
            labels=2,
        ),
    )
    return [table for table in tables if table.rows]


def _group_row(group: Group) -> tuple[str, ...]:
    return (
        group.value or "(none)",
        group.causes[0].id if group.causes else "",
        f"{group.answers:,}",
        percent(group.support.rate),
        _tenths(group.guardrails.per_thousand),
        percent(group.answerable_failures.rate),
        f"{group.empty_retrievals.count:,}",
        f"{group.prompt_tokens.p95:,}" if group.prompt_tokens else UNKNOWN,
    )


def _version_row(version: PromptVersion) -> tuple[str, ...]:
    evaluated = "none" if version.new else "none (the first version)"
    if found := version.evaluation:
        evaluated = f"{_minute(found.created_at)}, {found.released:,} of {found.rows:,} released"
        evaluated += ", over its limit" * (found.passed is False)
    withheld = percent(version.withheld / version.answers)
    return version.prompt_version, _minute(version.first_seen), evaluated, f"{version.answers:,}", withheld


def _passage_row(passage: PassageFeedback) -> tuple[str, ...]:
    name = ", ".join(filter(None, (passage.passage_id, passage.source))) or passage.passage_hash[:12]
    excerpt = "(the text is gone)" if passage.excerpt is None else passage.excerpt
    return name, excerpt, *(f"{count:,}" for count in passage.signals.values())


def _minute(moment: datetime | None) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M}" if moment else UNKNOWN


def _tenths(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    return f"{value:.1g}" if 0 < value < 0.1 else f"{value:,.1f}"
