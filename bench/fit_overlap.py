"""Fits the word-overlap model."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from bench.boosting import fit_trees, folds
from bench.data import Example
from gate.verifier.features import FEATURES, Reading
from gate.verifier.findings import read_claims
from gate.verifier.index import EvidenceIndex
from gate.verifier.overlap import WORD_FEATURES, feature_rows, terms
from gate.verifier.trees import Floats, Trees

# Overlap cannot tell a reworded claim from a faulty one, so the edited sets mostly teach the exact checks.
_SOURCE_WEIGHTS = {"ragbench_dev": 0.5, "summedits_dev": 0.3, "scenarios": 0.7}
_LEAST_GROUPS = 4


@dataclass(frozen=True)
class Claims:
    """Every checkable claim of some examples, side by side."""

    examples: Sequence[Example]
    indexes: list[EvidenceIndex]
    readings: list[Reading]
    owner: list[int]
    """Each claim's example."""
    labels: Floats
    """1 for unsupported; NaN for unknown."""

    @property
    def groups(self) -> list[str]:
        return [self.examples[owner].row["group"] for owner in self.owner]

    def weights(self, by_source: dict[str, float]) -> Floats:
        """A claim that recurs unchanged within a group counts once. An unlabelled one does not count."""
        keys = [
            (group, r.span.statement, r.span.context)
            for group, r in zip(self.groups, self.readings, strict=True)
        ]
        repeats = Counter(keys)
        sources = [by_source.get(self.examples[owner].source, 1.0) for owner in self.owner]
        weights: Floats = np.array(sources) / [repeats[key] for key in keys] * ~np.isnan(self.labels)
        return weights


def read_examples(examples: Sequence[Example]) -> Claims:
    """Runs the gate's own evidence selection and features."""
    indexes = [EvidenceIndex(example.case) for example in examples]
    read = [list(read_claims(index, math.inf)) for index in indexes]
    return Claims(
        examples,
        indexes,
        [reading for readings in read for reading in readings],
        [number for number, readings in enumerate(read) for _ in readings],
        np.array([label for example in examples for label in example.unsupported], dtype=np.float64),
    )


def fit_overlap(claims: Claims) -> tuple[dict[str, Any], Floats, Floats]:
    """The parameters; and each claim's feature row and log-odds from models that never saw its group."""
    weights, labels = claims.weights(_SOURCE_WEIGHTS), np.nan_to_num(claims.labels)
    matrix, names = _term_matrix(claims)

    def word_weights(use: Any) -> dict[str, float]:
        model = LogisticRegression(C=0.15, solver="liblinear", random_state=0)
        model.fit(matrix[use], labels[use], sample_weight=weights[use])
        return {name: round(float(weight), 3) for name, weight in zip(names, model.coef_[0], strict=True)}

    def trees(use: Any) -> dict[str, Any]:
        directions = [*FEATURES.values(), *WORD_FEATURES.values()]
        return fit_trees(rows[use], labels[use], weights[use], directions, depth=4, count=200)

    rows = np.zeros((len(labels), len(FEATURES) + len(WORD_FEATURES)))
    for train, held in folds(claims.groups):
        rows[held] = feature_rows([claims.readings[n] for n in np.flatnonzero(held)], word_weights(train))
    log_odds = np.zeros(len(labels))
    for train, held in folds(claims.groups):
        log_odds[held] = Trees.from_json(trees(train & (weights > 0))).log_odds(rows[held])
    return {"weights": word_weights(weights > 0), "trees": trees(weights > 0)}, rows, log_odds


def _term_matrix(claims: Claims) -> tuple[Any, list[str]]:
    claim_terms = [terms(reading) for reading in claims.readings]
    seen = {(term, group) for found, group in zip(claim_terms, claims.groups, strict=True) for term in found}
    groups = Counter(term for term, _ in seen)
    counts = [
        Counter(
            term if groups[term] >= _LEAST_GROUPS else "-"
            for term in found
            if groups[term] >= _LEAST_GROUPS or term[0] == "-"
        )
        for found in claim_terms
    ]
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(counts)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix, vectorizer.feature_names_
