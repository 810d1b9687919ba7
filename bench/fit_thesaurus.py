"""Works out which words are close in meaning, from the embedding model and the fitting data's vocabulary."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bench.data import Example
from gate.forensics.embedder import embedding_folder
from gate.models.embedding import EmbeddingModel
from gate.settings import load_settings
from gate.text.words import FUNCTION_WORDS, plain, stems, words
from gate.verifier.trees import Floats

_LEAST_GROUPS = 2
_RELATED = 48
# Cosines at which two words count as the same, and as unrelated.
_SAME, _UNRELATED = 0.7, 0.3
_DIMENSIONS = 64
_BLOCK = 1000


def fit_thesaurus(examples: Sequence[Example], path: Path) -> dict[str, Floats]:
    """Writes the table, and returns a short vector for each stem. It reads no label."""
    spellings, groups = _vocabulary(examples)
    keys = sorted(key for key in spellings if len(groups[key]) >= _LEAST_GROUPS and len(key) > 1)
    model = EmbeddingModel(embedding_folder(load_settings()))
    vectors = model.embed([spellings[key].most_common(1)[0][0] for key in keys])
    vectors = _unit(vectors - vectors.mean(axis=0))

    related, closeness = [], []
    for first in range(0, len(keys), _BLOCK):
        cosines = vectors[first : first + _BLOCK] @ vectors.T
        # Each word's closest is itself.
        nearest = np.argsort(-cosines, axis=1, kind="stable")[:, 1 : _RELATED + 1]
        related.append(nearest)
        closeness.append(np.take_along_axis(cosines, nearest, axis=1))
    distance = np.clip((_SAME - np.vstack(closeness)) / (_SAME - _UNRELATED), 0, 1)
    total = len(set().union(*groups.values()))
    np.savez_compressed(
        path,
        stems=np.frombuffer(" ".join(keys).encode(), np.uint8),
        related=np.vstack(related).astype(np.uint16),
        distance=(100 * distance).round().astype(np.uint8),
        rarity=np.array([round(10 * np.log(total / len(groups[key]))) for key in keys], np.uint8),
    )
    axes = np.linalg.svd(vectors, full_matrices=False)[2][:_DIMENSIONS]
    return dict(zip(keys, _unit(vectors @ axes.T), strict=True))


def _vocabulary(examples: Sequence[Example]) -> tuple[dict[str, Counter[str]], dict[str, set[str]]]:
    """For each stem: the words that have it, and the groups that use it."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    groups: dict[str, set[str]] = defaultdict(set)
    texts = dict.fromkeys(
        (example.row["group"], text)
        for example in examples
        for text in (example.case.trace.answer, *(passage.text for passage in example.case.trace.passages))
    )
    for group, text in texts:
        content = [word for word in words(plain(text)) if word.isalpha() and word not in FUNCTION_WORDS]
        for word, key in zip(content, stems(content), strict=True):
            spellings[key][word] += 1
            groups[key].add(group)
    return spellings, groups


def _unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
