"""The figures of a report. `gate report --json` prints a `Report`, so its fields are public."""

from datetime import datetime

from audit.evaluations import Evaluation
from audit.feedback import Signal
from rules.assessment import Outcome
from rules.diagnosis.vocabulary import Symptom
from rules.frozen import Frozen


class Ratio(Frozen):
    """`count` of `total`. A rate over nothing is null."""

    count: int
    total: int
    rate: float | None


class EmptyRetrievals(Frozen):
    """What became of answers that had no passage to stand on."""

    count: int
    declined: int
    """Asserted nothing."""
    asserted: int
    asserted_and_delivered: int
    unchecked: int


class Tokens(Frozen):
    """Of `generator.prompt_tokens`. Percentiles are by nearest rank, to four significant digits."""

    reported: int
    p50: int
    p95: int
    max: int


class Guardrails(Frozen):
    """A trip is a hold or an escalation, in shadow mode too."""

    trips: int
    per_thousand: float | None
    reasons_per_thousand: dict[str, float]


class Cause(Frozen):
    """A root-cause rule, a symptom or a context finding, and how often it was seen."""

    id: str
    name: str
    count: int
    withheld: int
    share: float
    """Of the answers."""
    fix: str | None
    """Null for an id that this version does not know."""


class Measures(Frozen):
    """The figures of some answers."""

    answers: int
    decisions: dict[Outcome, int]
    unchecked: int
    undiagnosed: int
    """Decided by a version that made no diagnosis."""
    support: Ratio
    """Supported claims among the checkable claims of checked answers."""
    answerable_failures: Ratio
    """Withheld answers whose passages held what was asked, among those where that is known."""
    empty_retrievals: EmptyRetrievals
    prompt_tokens: Tokens | None
    guardrails: Guardrails
    causes: tuple[Cause, ...]
    symptoms: tuple[Cause, ...]
    findings: tuple[Cause, ...]
    feedback: dict[Signal, int]


class Group(Measures):
    """The answers that share one value of `--by`."""

    value: str | None


class PassageFeedback(Frozen):
    """The signals on one passage, wherever its text was retrieved."""

    passage_hash: str
    decision_id: str
    """The latest decision with a signal on it."""
    passage_index: int
    passage_id: str | None = None
    """Null, like `source` and `excerpt`, once that decision's text is gone."""
    source: str | None = None
    excerpt: str | None = None
    signals: dict[Signal, int]


class PromptVersion(Frozen):
    """One `generator.prompt_version` in the traffic."""

    prompt_version: str
    answers: int
    withheld: int
    first_seen: datetime | None
    new: bool
    """Some policy was answered under another version first."""
    evaluation: Evaluation | None
    """The latest recorded one that checked any of its answers."""


class Report(Measures):
    """A whole report."""

    source: str
    filters: dict[str, str]
    first: datetime | None
    last: datetime | None
    bad_rows: int
    warnings: tuple[str, ...]
    traffic_symptoms: tuple[Symptom, ...]
    """What no single answer can show."""
    prompt_versions: tuple[PromptVersion, ...]
    passages_with_feedback: int
    passages: tuple[PassageFeedback, ...]
    """Those with the most complaints."""
    by: str | None
    groups: tuple[Group, ...]
