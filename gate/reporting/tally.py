"""Running counts over answers. No answer is kept, so memory does not grow with the traffic."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate
from typing import get_args

from audit.feedback import Signal
from gate.reporting.digest import Digest
from gate.reporting.fixes import FINDINGS, RULES, SYMPTOMS, Fixes
from gate.reporting.model import Cause, EmptyRetrievals, Guardrails, Measures, Ratio, Tokens
from rules.assessment import Outcome

_HEALTHY = "R07"
_SIGNIFICANT_DIGITS = 4


class Tally:
    """Adds up to `Measures`."""

    def __init__(self) -> None:
        self._decisions: Counter[str] = Counter()
        self._counts: Counter[str] = Counter()
        self._empty: Counter[str] = Counter()
        self._reasons: Counter[str] = Counter()
        self._feedback: Counter[Signal] = Counter()
        self._tokens: Counter[int] = Counter()
        self._most_tokens = 0
        self._rules, self._symptoms, self._findings = _Ranking(RULES), _Ranking(SYMPTOMS), _Ranking(FINDINGS)

    def add(self, seen: Digest) -> None:
        """Counts one answer."""
        counts = self._counts
        self._decisions[seen.decision] += 1
        counts["unchecked"] += seen.unchecked
        counts["undiagnosed"] += seen.rule_id is None
        if not seen.unchecked:
            counts["supported"] += seen.supported_claims
            counts["checkable"] += seen.checkable_claims
        if seen.withheld:
            self._reasons.update(seen.reasons)
            counts["answerable"] += seen.answerable is True
            counts["answerable_known"] += seen.answerable is not None
        if seen.empty_retrieval:
            fate = "unchecked" if seen.unchecked else "asserted" if seen.checkable_claims else "declined"
            self._empty.update(("count", fate))
            self._empty["asserted_and_delivered"] += fate == "asserted" and seen.deliver
        if (tokens := seen.prompt_tokens) is not None:
            self._tokens[round(tokens, _SIGNIFICANT_DIGITS - len(str(tokens)))] += 1
            self._most_tokens = max(self._most_tokens, tokens)
        if seen.rule_id and seen.rule_id != _HEALTHY:
            self._rules.add([seen.rule_id], seen.withheld)
        self._symptoms.add(seen.symptoms, seen.withheld)
        self._findings.add(seen.findings, seen.withheld)
        self._feedback.update(one.signal for one in seen.feedback)

    def measures(self) -> Measures:
        """The figures so far."""
        counts, answers = self._counts, self._decisions.total()
        trips = answers - self._decisions["release"]
        return Measures(
            answers=answers,
            decisions={outcome: self._decisions[outcome] for outcome in get_args(Outcome)},
            unchecked=counts["unchecked"],
            undiagnosed=counts["undiagnosed"],
            support=_ratio(counts["supported"], counts["checkable"]),
            answerable_failures=_ratio(counts["answerable"], counts["answerable_known"]),
            empty_retrievals=EmptyRetrievals(
                **{name: self._empty[name] for name in EmptyRetrievals.model_fields}
            ),
            prompt_tokens=self._token_spread(),
            guardrails=Guardrails(
                trips=trips,
                per_thousand=1000 * trips / answers if answers else None,
                reasons_per_thousand={name: 1000 * n / answers for name, n in self._reasons.most_common()},
            ),
            causes=self._rules.ranked(answers),
            symptoms=self._symptoms.ranked(answers),
            findings=self._findings.ranked(answers),
            feedback=every_signal(self._feedback),
        )

    def _token_spread(self) -> Tokens | None:
        if not (total := self._tokens.total()):
            return None
        values = sorted(self._tokens)
        ranks = list(zip(values, accumulate(self._tokens[value] for value in values), strict=True))
        p50, p95 = (
            min(self._most_tokens, next(v for v, rank in ranks if rank >= math.ceil(total * percent / 100)))
            for percent in (50, 95)
        )
        return Tokens(reported=total, p50=p50, p95=p95, max=self._most_tokens)


class _Ranking:
    """Ranks by the answers withheld, since those cost users a reply, and then by all the answers."""

    def __init__(self, fixes: Fixes) -> None:
        self._fixes = fixes
        self._seen: Counter[str] = Counter()
        self._withheld: Counter[str] = Counter()

    def add(self, ids: Iterable[str], withheld: bool) -> None:
        for one in set(ids):
            self._seen[one] += 1
            self._withheld[one] += withheld

    def ranked(self, answers: int) -> tuple[Cause, ...]:
        causes = []
        for one, count in self._seen.items():
            name, fix = self._fixes.get(one, (one, None))
            withheld = self._withheld[one]
            causes.append(
                Cause(id=one, name=name, count=count, withheld=withheld, share=count / answers, fix=fix)
            )
        return tuple(sorted(causes, key=lambda cause: (-cause.withheld, -cause.count, cause.id)))


def every_signal(counts: Counter[Signal]) -> dict[Signal, int]:
    """With a 0 for those that nobody gave."""
    return {signal: counts[signal] for signal in get_args(Signal)}


def _ratio(count: int, total: int) -> Ratio:
    return Ratio(count=count, total=total, rate=count / total if total else None)
