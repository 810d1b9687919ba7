"""The `fast` verifier: word overlap and exact checks of values, with no neural model."""

from gate.case import Case
from gate.verifier.doubts import with_doubts
from gate.verifier.findings import figures_conflict, finding, read_claims, review
from gate.verifier.index import EvidenceIndex
from gate.verifier.overlap import OverlapModel
from gate.verifier.protocol import LocalReview
from gate.verifier.version import source_version


class FastVerifier:
    """Catches invented content and wrong figures. It misses most faults in a reworded answer."""

    name = "fast"

    def __init__(self) -> None:
        self._model = OverlapModel.load()
        self.version = f"fast-{source_version('overlap')}"

    def verify(self, case: Case, deadline: float) -> LocalReview:
        """See `Verifier.verify`."""
        index = EvidenceIndex(case, deadline)
        readings = list(read_claims(index, deadline))
        log_odds = self._model.log_odds(self._model.linear.rows(readings))
        findings = [
            finding(reading, with_doubts(risk, reading, index), figures_conflict(reading), index)
            for reading, risk in zip(readings, log_odds.tolist(), strict=True)
        ]
        return review(index, readings, findings)
