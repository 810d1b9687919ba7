"""Stored format 1: what the statistics need of a label or a skip, so that they read no records."""

from typing import Literal, Self

from pydantic import AwareDatetime

from audit.labels import Label
from audit.rates import Labelled
from audit.record import Record
from rules.assessment import Outcome
from rules.decision import PolicyInfo
from rules.fingerprint import fingerprint
from rules.frozen import Frozen
from rules.policy import Mode


class Stratum(Frozen):
    """Traffic that was decided and sampled alike."""

    policy: str
    mode: Mode
    policy_version: str
    scorer_version: str
    sample_rate: float

    @classmethod
    def of(cls, policy: PolicyInfo, sample_rate: float) -> Self:
        """The stratum of one decision."""
        return cls(
            policy=policy.name,
            mode=policy.mode,
            policy_version=policy.version,
            scorer_version=policy.scorer_version,
            sample_rate=sample_rate,
        )

    @property
    def id(self) -> str:
        return fingerprint(self.policy, self.mode, self.policy_version, self.scorer_version, self.sample_rate)


class Mark(Frozen):
    """A label or a skip, with the facts of its decision. The last one for a decision is in force."""

    format: Literal[1] = 1
    id: str
    decision_id: str
    decided_at: AwareDatetime
    stratum: Stratum
    draw: float
    decision: Outcome
    score: float
    abstention: bool
    grounded: bool | None
    """Null for a skip."""
    expected_decision: Outcome | None = None

    @classmethod
    def of(cls, mark_id: str, record: Record, label: Label | None) -> Self:
        """With no label, a skip."""
        return cls(
            id=mark_id,
            decision_id=record.id,
            decided_at=record.created_at,
            stratum=Stratum.of(record.policy, record.sample_rate),
            draw=record.draw,
            decision=record.decision,
            score=record.sufficiency_score,
            abstention="abstention" in record.reasons,
            grounded=label.grounded if label else None,
            expected_decision=label.expected_decision if label else None,
        )

    @property
    def sampled(self) -> bool:
        return self.draw < self.stratum.sample_rate

    @property
    def labelled(self) -> Labelled:
        """As the rates read it. A skip reads as not grounded."""
        return Labelled(
            self.decision, self.score, bool(self.grounded), self.abstention, self.expected_decision
        )
