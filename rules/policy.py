"""A named release policy: the operator's settings for one kind of traffic."""

from typing import Literal

from pydantic import ConfigDict

from rules.assessment import Unit
from rules.fingerprint import fingerprint
from rules.frozen import Frozen
from rules.trace import RiskLevel

Mode = Literal["enforce", "shadow"]


class Policy(Frozen):
    """One `[policies.NAME]` table of `gate.toml`."""

    model_config = ConfigDict(extra="forbid")

    threshold: Unit = 0.7
    """The least score that is released."""
    risk_level: RiskLevel = "medium"
    mode: Mode = "enforce"
    """`shadow` decides and records as usual but always delivers."""
    rubric_threshold: Unit = 0.7
    """The threshold shown to the LLM judge. Calibration leaves it alone, so scores stay comparable."""
    on_judge_failure: Literal["escalate", "local"] = "escalate"
    """`local` lets the local verifier decide when the judge's API is unreachable."""
    fallback: str = "I can't give a reliable answer to that from the sources I have."
    """Shown in place of a withheld answer."""

    def version(self, scorer_version: str) -> str:
        """A hash of all that can change a decision or its delivery."""
        return fingerprint(scorer_version, self.threshold, self.risk_level, self.mode, self.on_judge_failure)


BUILT_IN_POLICIES = {
    "default": Policy(),
    "regulated": Policy(threshold=0.9, rubric_threshold=0.9, risk_level="high"),
}
