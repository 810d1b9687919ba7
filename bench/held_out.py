"""Answer-level figures from cross-validated claim scores: the yardstick for trying ideas."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

from bench.fit_overlap import Claims
from gate.verifier.findings import finding
from gate.verifier.trees import Floats
from rules.policy import Policy


def report(claims: Claims, log_odds: Floats, contradicted: Sequence[bool]) -> Floats:
    """Prints a line for each source at the default threshold, and returns each answer's score."""
    scores = np.ones(len(claims.examples))
    escalated = np.zeros(len(claims.examples), dtype=bool)
    for reading, owner, risk, conflict in zip(
        claims.readings, claims.owner, log_odds, contradicted, strict=True
    ):
        found = finding(reading, float(risk), conflict, claims.indexes[owner])
        assert found.support is not None
        scores[owner] = min(scores[owner], found.support)
        escalated[owner] |= found.contradicted or (found.critical and found.support < 0.5)
    by_source = defaultdict(list)
    for number, example in enumerate(claims.examples):
        by_source[example.source].append(number)
    for source, members in by_source.items():
        bad = np.array([not claims.examples[number].row["grounded"] for number in members])
        withheld = scores[members] < Policy().threshold
        print(
            f"{source:24} AUROC {roc_auc_score(bad, -scores[members]):.3f}  F1 "
            f"{f1_score(bad, withheld):.3f}  "
            f"faulty withheld {withheld[bad].mean():.1%}  grounded released {1 - withheld[~bad].mean():.1%}  "
            f"escalated: grounded {escalated[members][~bad].mean():.1%}, faulty "
            f"{escalated[members][bad].mean():.1%}"
        )
    return scores
