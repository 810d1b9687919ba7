"""Where the query, the passages and the claims lie among each other."""

import numpy as np

from gate.forensics.embedder import Embedded
from gate.forensics.scores import Missing, Readings

_OF_QUERY = ("centroid_distance", "query_isolation", "best_relevance", "noise_fraction")
_OF_CLAIMS = ("unattributed_fraction", "weak_match_fraction")
GEOMETRY = (*_OF_QUERY, "chunk_spread", *_OF_CLAIMS)

_UNATTRIBUTED, _WEAK_MATCH = 0.4, 0.75
# On RAGBench dev rows, 97% of passages from another domain are under this, and 2% of those retrieved.
_NOISE = 0.15
# Under this the passages are one point, and dividing by their distance from it gives noise.
_LEAST_RADIUS = 0.01


def relevance(vectors: Embedded) -> list[float]:
    """The cosine between the query and each passage."""
    return [] if vectors.query is None else [float(passage @ vectors.query) for passage in vectors.passages]


def geometry(vectors: Embedded, checkable: list[int] | Missing) -> Readings:
    """`checkable` holds the places of the claims that assert something."""
    if not vectors.passages:
        return dict.fromkeys(GEOMETRY, Missing("no passages"))
    passages = np.stack(vectors.passages)
    count, total = len(passages), passages.sum(axis=0)
    length = float(np.linalg.norm(total))
    found: Readings = dict.fromkeys(_OF_QUERY, Missing("no query"))
    # For unit vectors, the length of their sum gives both mean cosines without visiting any pair.
    found["chunk_spread"] = (
        1 - (length**2 - count) / (count * (count - 1)) if count > 1 else Missing("fewer than two passages")
    )
    if vectors.query is not None:
        cosines = relevance(vectors)
        distance, radius = 1 - float(vectors.query @ total) / length, 1 - length / count
        alike = Missing("the passages are too few or too alike")
        found |= {
            "centroid_distance": distance,
            "query_isolation": distance / radius if radius >= _LEAST_RADIUS else alike,
            "best_relevance": max(cosines),
            "noise_fraction": sum(cosine < _NOISE for cosine in cosines) / count,
        }
    if isinstance(checkable, Missing):
        return found | dict.fromkeys(_OF_CLAIMS, checkable)
    best = (np.stack([vectors.claims[place] for place in checkable]) @ passages.T).max(axis=1)
    return found | {
        "unattributed_fraction": float(np.mean(best <= _UNATTRIBUTED)),
        "weak_match_fraction": float(np.mean((best > _UNATTRIBUTED) & (best <= _WEAK_MATCH))),
    }
