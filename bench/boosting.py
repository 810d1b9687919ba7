"""Fits boosted trees with LightGBM and writes them in the form that the gate evaluates."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray

from gate.verifier.trees import Floats

FOLDS = 5
_TREES = 200
Mask = NDArray[np.bool_]


def folds(groups: Sequence[str]) -> Iterator[tuple[Mask, Mask]]:
    """Training and held-out rows. Rows that share a source stay on one side."""
    fold = np.array([zlib.crc32(group.encode()) % FOLDS for group in groups])
    for number in range(FOLDS):
        yield fold != number, fold == number


def fit_trees(
    rows: Floats,
    labels: Floats,
    weights: Floats,
    directions: Sequence[int],
    depth: int,
    base: Floats | None = None,
) -> dict[str, Any]:
    """Trees whose output moves with each feature only in its given direction. They add to `base`."""
    parameters = {
        "objective": "binary",
        "learning_rate": 0.05,
        "max_depth": depth,
        "num_leaves": 2**depth,
        "min_data_in_leaf": 30,
        "feature_fraction": 0.5,
        "lambda_l2": 20,
        "max_bin": 63,
        "monotone_constraints": list(directions),
        "use_missing": False,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "seed": 0,
        "verbose": -1,
    }
    booster = lightgbm.train(
        parameters, lightgbm.Dataset(rows, labels, weight=weights, init_score=base), _TREES
    )
    trees = [_complete(tree["tree_structure"], depth) for tree in booster.dump_model()["tree_info"]]
    return {
        name: [tree[place] for tree in trees] for place, name in enumerate(("feature", "threshold", "leaf"))
    }


def _complete(root: dict[str, Any], depth: int) -> tuple[list[int], list[float], list[float]]:
    """A leaf above the last level is repeated under a dummy split."""
    features, thresholds, level = [], [], [root]
    for _ in range(depth):
        features += [node.get("split_feature", 0) for node in level]
        thresholds += [round(node.get("threshold", 0.0), 6) for node in level]
        level = [node.get(side, node) for node in level for side in ("left_child", "right_child")]
    return features, thresholds, [round(node["leaf_value"], 5) for node in level]
