"""Which words are close in meaning, so that a reworded claim is told from an invented one.

The table is worked out by `bench/fit_thesaurus.py`. Looking a word up runs no model.
"""

from collections.abc import Container
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np

FILE = "thesaurus.npz"
_UNKNOWN_RARITY = 7.3


@cache
def _table() -> tuple[list[str], dict[str, int], dict[str, np.ndarray]]:
    with (files("gate.verifier") / "fitted" / FILE).open("rb") as file:
        arrays = dict(np.load(file))
    keys = arrays.pop("stems").tobytes().decode().split()
    return keys, {key: row for row, key in enumerate(keys)}, arrays


@lru_cache(maxsize=4096)
def _entry(key: str) -> tuple[float, dict[str, float]]:
    keys, rows, arrays = _table()
    row = rows[key]
    related = zip(arrays["related"][row].tolist(), arrays["distance"][row].tolist(), strict=True)
    return int(arrays["rarity"][row]) / 10, {keys[other]: far / 100 for other, far in related if far < 100}


def novelty(key: str, *among: Container[str]) -> tuple[float, list[float]]:
    """How rare a stem is, and how far from the closest in each set: 0 for a synonym, 1 for unrelated."""
    rarity, related = _entry(key) if key in _table()[1] else (_UNKNOWN_RARITY, {})
    # The related stems are in order, the closest first.
    return rarity, [related.get(next(filter(keys.__contains__, related), ""), 1.0) for keys in among]
