"""The `standard` verifier: the checks of `fast`, and an entailment model for what they leave open."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from gate.case import Case
from gate.models.entailment import Inference
from gate.verifier.findings import finding, read_claims, review
from gate.verifier.fusion import FusionModel, fused_rows, is_contradicted, label_odds, settled_odds
from gate.verifier.index import EvidenceIndex, check_deadline
from gate.verifier.overlap import OverlapModel
from gate.verifier.pairs import Pair, open_pair
from gate.verifier.protocol import LocalReview
from gate.verifier.version import source_version

# For a claim that needed the entailment model but is too long for it: unchecked, so unsupported.
_UNREAD = 5.0


class Entailment(Protocol):
    """See `EntailmentModel.infer`."""

    def infer(self, pairs: Sequence[Pair]) -> Iterator[tuple[int, Inference]]: ...


class StandardVerifier:
    """The default. It reads reworded answers, at the cost of a neural model on the CPU."""

    name = "standard"

    def __init__(self, model: Entailment) -> None:
        self._model = model
        self._overlap = OverlapModel.load()
        self._fusion = FusionModel.load()
        self.version = f"standard-{source_version('overlap', 'fusion')}"

    def verify(self, case: Case, deadline: float) -> LocalReview:
        """See `Verifier.verify`."""
        index = EvidenceIndex(case, deadline)
        readings = list(read_claims(index, deadline))
        rows = self._overlap.linear.rows(readings)
        overlap = self._overlap.log_odds(rows)
        pairs = [open_pair(reading, risk, index) for reading, risk in zip(readings, overlap, strict=True)]
        inferences = self._infer(pairs, deadline)
        labels = label_odds(inferences)
        fused = self._fusion.log_odds(fused_rows(rows, overlap, labels, self._fusion.probe_odds(inferences)))
        findings = []
        for reading, pair, (asked, not_entailed, contradiction, _), risk in zip(
            readings, pairs, labels, fused.tolist(), strict=True
        ):
            risk = _UNREAD if pair and not asked else settled_odds(risk, not_entailed, reading, index)
            findings.append(finding(reading, risk, is_contradicted(reading, contradiction, risk), index))
        return review(index, readings, findings)

    def _infer(self, pairs: Sequence[Pair | None], deadline: float) -> list[Inference | None]:
        distinct = [pair for pair in dict.fromkeys(pairs) if pair]
        results: dict[Pair | None, Inference] = {}
        for place, inference in self._model.infer(distinct):
            check_deadline(deadline)
            results[distinct[place]] = inference
        return [results.get(pair) for pair in pairs]
