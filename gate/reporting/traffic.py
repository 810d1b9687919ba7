"""Gathers the answers in scope into a report."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from audit.evaluations import Evaluation
from audit.feedback import Signal
from gate.reporting.digest import Digest
from gate.reporting.model import Group, Measures, PassageFeedback, PromptVersion, Report
from gate.reporting.scope import Scope
from gate.reporting.tally import Tally, every_signal
from rules.diagnosis.symptoms import symptom
from rules.diagnosis.vocabulary import Symptom

# Callers choose prompt versions, and one that sends a fresh value each time must not exhaust memory.
MOST_GROUPS = 5000
OTHERS = "(all others)"
_MOST_PASSAGES = 50

_NO_TIME = datetime.max.replace(tzinfo=UTC)


@dataclass
class _Version:
    answers: int = 0
    withheld: int = 0
    first_seen: datetime | None = None
    policies: set[str] = field(default_factory=set)


class Traffic:
    """Takes answers one at a time."""

    def __init__(self, source: str, scope: Scope) -> None:
        self.source = source
        self.scope = scope
        self.bad_rows = 0
        self.warnings: list[str] = []
        self._all = Tally()
        self._groups: dict[str | None, Tally] = defaultdict(Tally)
        self._versions: dict[str, _Version] = defaultdict(_Version)
        self._baselines: dict[str, tuple[datetime, str]] = {}
        self._signals: dict[str, Counter[Signal]] = defaultdict(Counter)
        self._places: dict[str, tuple[str, int]] = {}
        self._span: tuple[datetime, datetime] | None = None
        self._undated = 0

    def add(self, seen: Digest) -> None:
        """Counts an answer if it is in scope."""
        self.note_baseline(seen)
        self._undated += seen.at is None
        if not self.scope.admits(seen):
            return
        self._all.add(seen)
        if self.scope.by:
            value = self.scope.group_of(seen)
            self._groups[value if _has_room(self._groups, value) else OTHERS].add(seen)
        if seen.at:
            first, last = self._span or (seen.at, seen.at)
            self._span = min(first, seen.at), max(last, seen.at)
        if seen.prompt_version and _has_room(self._versions, seen.prompt_version):
            version = self._versions[seen.prompt_version]
            version.answers += 1
            version.withheld += seen.withheld
            version.first_seen = min(filter(None, (version.first_seen, seen.at)), default=None)
            version.policies.add(seen.policy)
        for one in seen.feedback:
            if one.passage_hash and one.passage_index is not None:
                self._signals[one.passage_hash][one.signal] += 1
                self._places[one.passage_hash] = seen.id, one.passage_index

    def note_baseline(self, seen: Digest) -> None:
        """Each policy's earliest prompt version, in scope or not, is the one that is no change."""
        earliest = self._baselines.get(seen.policy)
        if seen.prompt_version and (earliest is None or (seen.at or _NO_TIME) < earliest[0]):
            self._baselines[seen.policy] = seen.at or _NO_TIME, seen.prompt_version

    def versioned_policies(self) -> set[str]:
        """Those under which an answer in scope named its prompt version."""
        return {policy for version in self._versions.values() for policy in version.policies}

    def report(self, evaluations: Sequence[Evaluation] | None) -> Report:
        """`evaluations` is None when they could not be read, and then no version is called unmeasured."""
        measures = self._all.measures()
        versions = tuple(self._prompt_versions(evaluations or ()))
        unmeasured = [one for one in versions if one.new and not one.evaluation and evaluations is not None]
        first, last = self._span or (None, None)
        values = sorted(self._groups, key=lambda value: (value is None, value))
        return Report(
            **dict(measures),
            source=self.source,
            filters=self.scope.filters,
            first=first,
            last=last,
            bad_rows=self.bad_rows,
            warnings=(*self.warnings, *self._warnings(measures)),
            traffic_symptoms=tuple(map(_unmeasured, unmeasured)),
            prompt_versions=versions,
            passages_with_feedback=len(self._signals),
            passages=tuple(self._passages()),
            by=self.scope.by,
            groups=tuple(Group(**dict(self._groups[value].measures()), value=value) for value in values),
        )

    def _prompt_versions(self, evaluations: Sequence[Evaluation]) -> Iterator[PromptVersion]:
        latest = {one.prompt_version: one for one in evaluations if one.unchecked < one.rows}
        for name, version in self._versions.items():
            yield PromptVersion(
                prompt_version=name,
                answers=version.answers,
                withheld=version.withheld,
                first_seen=version.first_seen,
                new=any(self._baselines[policy][1] != name for policy in version.policies),
                evaluation=latest.get(name),
            )

    def _passages(self) -> Iterator[PassageFeedback]:
        def complaints(key: str) -> tuple[int, int]:
            signals = self._signals[key]
            return signals.total() - signals["helpful"], signals.total()

        for key in heapq.nlargest(_MOST_PASSAGES, self._signals, key=complaints):
            decision_id, index = self._places[key]
            signals = every_signal(self._signals[key])
            yield PassageFeedback(
                passage_hash=key, decision_id=decision_id, passage_index=index, signals=signals
            )

    def _warnings(self, measures: Measures) -> Iterator[str]:
        if measures.answers and not measures.guardrails.trips:
            yield "The gate never tripped here. Send it an answer that is wrong, to see that it can."
        if self._undated and (self.scope.since or self.scope.until):
            yield f"Rows with no `created_at` are in no period, and were left out: {self._undated:,}."
        if self.bad_rows:
            yield f"Bad rows were left out: {self.bad_rows:,}."
        if measures.unchecked:
            yield f"Answers that could not be checked are not in the support rate: {measures.unchecked:,}."
        if measures.undiagnosed:
            yield f"Decisions with no diagnosis are under no cause: {measures.undiagnosed:,}."
        if len(self._versions) == MOST_GROUPS:
            yield f"Only the first {MOST_GROUPS:,} prompt versions are listed."


def _has_room(taken: Collection[str | None], value: str | None) -> bool:
    return value in taken or len(taken) < MOST_GROUPS


def _unmeasured(version: PromptVersion) -> Symptom:
    evidence = (
        f"Prompt version {version.prompt_version} is new and no `gate eval --record` has measured it"
        f" ({version.withheld:,} of {version.answers:,} answers withheld)."
    )
    return symptom("prompt_change_unmeasured", evidence)
