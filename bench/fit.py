"""Refits every parameter of both verifiers: `python -m bench.fit DATA_FOLDER`."""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np

import gate.verifier
from bench.data import fitting_examples
from bench.fit_fusion import fit_fusion, in_sample
from bench.fit_overlap import Claims, fit_overlap, read_examples
from bench.fit_thesaurus import fit_thesaurus
from bench.held_out import report
from bench.inference_cache import CachedEntailment
from gate.settings import load_settings
from gate.verifier import thesaurus
from gate.verifier.doubts import with_doubts
from gate.verifier.findings import figures_conflict
from gate.verifier.fusion import is_contradicted, label_odds, settled_odds
from gate.verifier.pairs import open_pair
from gate.verifier.trees import Floats

_FITTED = Path(gate.verifier.__file__).parent / "fitted"


def save(name: str, parameters: dict[str, Any]) -> None:
    """Writes into the package."""
    path = _FITTED / f"{name}.json"
    path.write_text(json.dumps(parameters, separators=(",", ":"), sort_keys=True) + "\n")


def fit(folder: Path) -> None:
    """Fits on the training and development files, and prints cross-validated figures."""
    examples = fitting_examples(folder)
    vectors = fit_thesaurus(examples, _FITTED / thesaurus.FILE)
    claims = read_examples(examples)
    parameters, rows, overlap = fit_overlap(claims, vectors)
    save("overlap", parameters)
    print("fast, cross-validated:")
    doubted = np.array(list(map(with_doubts, overlap, claims.readings, claims.index_of_each)))
    report(claims, doubted, list(map(figures_conflict, claims.readings)))

    sample, kept = claims.where(lambda example: in_sample(example.source, example.row["group"]))
    _fit_standard(sample, rows[kept], overlap[kept])


def _fit_standard(claims: Claims, rows: Floats, overlap: Floats) -> None:
    model = CachedEntailment(load_settings())
    pairs = list(map(open_pair, claims.readings, overlap, claims.index_of_each))
    model.fill([pair for pair in pairs if pair])
    inferences = [model.get(pair) if pair else None for pair in pairs]
    parameters, fused = fit_fusion(claims, rows, overlap, inferences)
    save("fusion", parameters)
    print("standard, cross-validated:")
    labels = label_odds(inferences)
    fused = np.array(list(map(settled_odds, fused, labels[:, 1], claims.readings, claims.index_of_each)))
    report(claims, fused, list(map(is_contradicted, claims.readings, labels[:, 2], fused)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    fit(parser.parse_args().folder)
