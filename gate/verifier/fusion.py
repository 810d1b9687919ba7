"""Fuses word overlap, exact checks and the entailment model into one log-odds for each claim."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gate.models.entailment import Inference
from gate.verifier.doubts import with_shared_doubts
from gate.verifier.features import Reading
from gate.verifier.findings import figures_conflict
from gate.verifier.index import EvidenceIndex
from gate.verifier.overlap import fitted
from gate.verifier.trees import Floats, Trees

# Linear models over the entailment model's hidden state. They read more from it than its own three labels do.
PROBES = ("natural_faults", "edited_faults", "any_fault")
FUSED_FEATURES = (
    {"asked": 0, "not_entailed": 1, "contradicted": 1, "left_open": 1}
    | dict.fromkeys(PROBES, 1)
    | {"overlap": 0, "blend": 0}
)

# More of the answers fitted on are faulty than of a capable generator's.
_PRIOR_SHIFT = -0.2
_POLAR_ALLOWANCE = -2.0
# Log-odds of contradiction, and of being unsupported, that a claim must both reach to be called contradicted.
# At these, about 1% of grounded training answers escalate.
_CONTRADICTION = 4.0
_WITH_RIVAL = 1.0
_UNSUPPORTED = -0.2


def label_odds(inferences: Sequence[Inference | None]) -> Floats:
    """For each claim: asked or not, then the log-odds of not entailed, contradicted and left open."""
    rows = np.zeros((len(inferences), 4))
    for row, inference in zip(rows, inferences, strict=True):
        if inference:
            entailed, neutral, contradicted = inference.logits.tolist()
            against = np.logaddexp(neutral, contradicted) - entailed
            row[:] = 1, against, contradicted - np.logaddexp(entailed, neutral), neutral - entailed
    return rows


def fused_rows(rows: Floats, overlap: Floats, labels: Floats, probes: Floats) -> Floats:
    """The overlap model's features, then `FUSED_FEATURES`."""
    blend = np.where(labels[:, 0] > 0, (overlap + probes[:, 0]) / 2, overlap)
    return np.column_stack([rows, labels, probes, overlap, blend])


def settled_odds(fused: float, not_entailed: float, reading: Reading, index: EvidenceIndex) -> float:
    """The fused log-odds, under the rules that guard faults too rare in the fitting data to be learnt."""
    log_odds = fused + _PRIOR_SHIFT
    if reading.span.form == "polar":
        # All the words of a bare yes come from the query, so their overlap proves nothing.
        log_odds = max(log_odds, not_entailed + _POLAR_ALLOWANCE)
    return with_shared_doubts(log_odds, reading, index)


def is_contradicted(reading: Reading, contradiction: float, log_odds: float) -> bool:
    """A conflict of figures; or a sure contradiction by a sentence that is plainly about the same thing."""
    has_rival = reading.figures.conflict > 0 and reading.figures.rival in reading.selection.chosen[:1]
    on_subject = reading.features["best_cover"] >= 0.3 and reading.span.form != "lead_in"
    likely = (has_rival and contradiction >= _WITH_RIVAL) or (on_subject and contradiction >= _CONTRADICTION)
    return figures_conflict(reading) or (likely and log_odds >= _UNSUPPORTED)


@dataclass(frozen=True)
class FusionModel:
    """The probes, each with its bias last, and the trees over all the features."""

    probes: Floats
    trees: Trees

    @classmethod
    def load(cls) -> "FusionModel":
        """The shipped model."""
        stored = fitted("fusion")
        return cls(np.array([stored["probes"][name] for name in PROBES]), Trees.from_json(stored["trees"]))

    def log_odds(self, rows: Floats) -> Floats:
        """For rows from `fused_rows`. The trees correct the blend."""
        return self.trees.log_odds(rows) + rows[:, -1]

    def probe_odds(self, inferences: Sequence[Inference | None]) -> Floats:
        """Each probe's log-odds for each claim; 0 where the model was not asked."""
        rows = np.zeros((len(inferences), len(PROBES)))
        for row, inference in zip(rows, inferences, strict=True):
            if inference:
                row[:] = (self.probes[:, :-1] * inference.state).sum(axis=1) + self.probes[:, -1]
        return rows
