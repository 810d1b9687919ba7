"""Fits the word-overlap model."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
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

# Overlap cannot tell a reworded claim from a faulty one, so the edited sets would only blur the model.
_SOURCE_WEIGHTS = {"ragbench_dev": 0.4, "summedits_dev": 0.0, "scenarios": 0.0}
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

    @property
    def index_of_each(self) -> list[EvidenceIndex]:
        return [self.indexes[owner] for owner in self.owner]

    def where(self, keep: Callable[[Example], bool]) -> tuple["Claims", list[int]]:
        """The claims of some of the examples, and their places here."""
        numbers = [number for number, example in enumerate(self.examples) if keep(example)]
        renumbered = {number: new for new, number in enumerate(numbers)}
        kept = [place for place, owner in enumerate(self.owner) if owner in renumbered]
        examples, indexes = [self.examples[n] for n in numbers], [self.indexes[n] for n in numbers]
        owners = [renumbered[self.owner[place]] for place in kept]
        return Claims(
            examples, indexes, [self.readings[place] for place in kept], owners, self.labels[kept]
        ), kept

    def weights(self, by_source: dict[str, float]) -> Floats:
        """A claim that recurs unchanged within a group counts once. An unlabelled one does not count."""
        keys = [
            (group, r.span.statement, r.span.context)
            for group, r in zip(self.groups, self.readings, strict=True)
        ]
        repeats = Counter(keys)
        sources = [by_source.get(self.examples[owner].source, 1.0) for owner in self.owner]
        weights: Floats = np.array(sources) / [repeats[key] for key in keys] * ~np.isnan(self.labels)
        # Only an answer's worst claim decides. So a faulty answer's sound claims matter little, and its
        # tenth faulty claim less than its first.
        faults = np.bincount(self.owner, np.nan_to_num(self.labels))[self.owner]
        in_faulty = np.where(self.labels == 1, 1 / np.sqrt(np.maximum(faults, 1)), 0.5)
        natural = [bool(self.examples[owner].row.get("spans")) for owner in self.owner]
        return weights * np.where(natural, in_faulty, 1)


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
        return fit_trees(rows[use], labels[use], weights[use], directions, depth=3, count=200)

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
