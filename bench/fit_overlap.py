"""Fits the word-overlap model."""

import math
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, hstack
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from bench.boosting import Mask, fit_trees, folds
from bench.data import Example
from gate.verifier.features import FEATURES, Reading
from gate.verifier.findings import read_claims
from gate.verifier.index import EvidenceIndex
from gate.verifier.overlap import WORD_FEATURES, Linear, OverlapModel, measured, terms
from gate.verifier.trees import Floats, Trees

# Overlap cannot tell a reworded claim from a faulty one, so the edited sets would only blur the model.
_SOURCE_WEIGHTS = {"ragbench_dev": 0.4, "summedits_dev": 0.0, "scenarios": 0.0}
_LEAST_GROUPS = 4
_MEANING_SCALE = 1.5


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


def fit_overlap(claims: Claims, vectors: dict[str, Floats]) -> tuple[dict[str, Any], Floats, Floats]:
    """The parameters; and each claim's feature row and log-odds from models that never saw its group."""
    weights, labels = claims.weights(_SOURCE_WEIGHTS), np.nan_to_num(claims.labels)
    matrix, names = _term_matrix(claims)
    # Absent words of like meaning share a weight through their vectors. It is then added to each word's own.
    size = len(next(iter(vectors.values())))
    meanings = [
        sum((vectors[key] for key in sorted(vectors.keys() & reading.absent)), np.zeros(size))
        for reading in claims.readings
    ]
    matrix = hstack([matrix, csr_matrix(_MEANING_SCALE * np.array(meanings))])
    logs = np.log1p(measured(claims.readings))
    mean, spread = logs.mean(axis=0), logs.std(axis=0) + 1e-9
    directions = np.array(list(FEATURES.values()))

    def linear(use: Mask) -> Linear:
        allowed = np.ones(len(FEATURES))
        # A feature whose slope comes out against its direction is left out of a second fit.
        for _ in range(2):
            inputs = hstack([matrix, csr_matrix((logs - mean) / spread * allowed)]).tocsr()
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                model = LogisticRegression(C=0.1, max_iter=60).fit(inputs[use], labels[use], weights[use])
            slopes = model.coef_[0, len(names) + size :] / spread
            allowed *= slopes * directions >= 0
        slopes *= allowed
        own = dict(zip(names, model.coef_[0, : len(names)].tolist(), strict=True))
        shared = _MEANING_SCALE * model.coef_[0, len(names) : len(names) + size]
        own |= {f"-{key}": own.get(f"-{key}", own["-"]) + float(shared @ one) for key, one in vectors.items()}
        by_term = {term: round(weight, 3) for term, weight in own.items()}
        return Linear(by_term, slopes.round(5).tolist(), round(float(model.intercept_[0] - slopes @ mean), 5))

    def trees(use: Mask) -> dict[str, Any]:
        return fit_trees(
            rows[use], labels[use], weights[use], [*directions.tolist(), *WORD_FEATURES.values()], depth=3
        )

    rows = np.zeros((len(labels), len(FEATURES) + len(WORD_FEATURES)))
    for train, held in folds(claims.groups):
        rows[held] = linear(train & (weights > 0)).rows([claims.readings[n] for n in np.flatnonzero(held)])
    final = linear(weights > 0)
    log_odds = np.zeros(len(labels))
    for train, held in folds(claims.groups):
        log_odds[held] = OverlapModel(final, Trees.from_json(trees(train & (weights > 0)))).log_odds(
            rows[held]
        )
    return {"linear": asdict(final), "trees": trees(weights > 0)}, rows, log_odds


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
