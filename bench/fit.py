"""Refits the verifier's parameters: `python -m bench.fit DATA_FOLDER`."""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np

import gate.verifier
from bench.data import fitting_examples
from bench.fit_overlap import fit_overlap, read_examples
from bench.held_out import report
from gate.verifier.doubts import with_doubts
from gate.verifier.findings import figures_conflict


def save(name: str, parameters: dict[str, Any]) -> None:
    """Writes into the package."""
    path = Path(gate.verifier.__file__).parent / "fitted" / f"{name}.json"
    path.write_text(json.dumps(parameters, separators=(",", ":"), sort_keys=True) + "\n")


def fit(folder: Path) -> None:
    """Fits on the training and development files, and prints cross-validated figures."""
    claims = read_examples(fitting_examples(folder))
    parameters, _, log_odds = fit_overlap(claims)
    save("overlap", parameters)
    print("fast, cross-validated:")
    owners = (claims.indexes[owner] for owner in claims.owner)
    doubted = np.array(list(map(with_doubts, log_odds, claims.readings, owners)))
    report(claims, doubted, [figures_conflict(reading) for reading in claims.readings])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    fit(parser.parse_args().folder)
