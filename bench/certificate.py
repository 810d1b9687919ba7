"""How often a certificate breaks its bound, and what it releases: `python -m bench.certificate DATA_FOLDER`.

The 900 RAGTruth QA test answers stand for all traffic, so the true rate of any threshold is known.
"""

import argparse
import math
import random
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from audit.calibration import Item, Ladder, Point, Refused, certify, curve, share_of_error
from audit.rates import exact_interval
from bench.data import read_rows
from bench.inference_cache import CachedEntailment
from gate.claims import build_case
from gate.compose import assess
from gate.settings import load_settings
from gate.verifier.standard import StandardVerifier
from rules.policy import Policy
from rules.trace import Trace

_DRAWS, _LABELS, _ERROR = 1000, 450, 0.05
_POLICY = Policy()


def measure(items: Sequence[Item], target: float, error: float) -> list[str]:
    """One row of the table. A refusal releases nothing."""
    truth = {point.threshold: point for point in curve(items)}
    chance = random.Random(0)
    drawn = (
        certify(chance.choices(items, k=_LABELS), target, error, _POLICY.threshold) for _ in range(_DRAWS)
    )
    certified = [truth[found.threshold] for found in drawn if isinstance(found, Point)]
    broken = sum(point.bad > target * point.released for point in certified)
    lower, upper = exact_interval(broken, _DRAWS) or (0, 1)
    refused = [0.0] * (_DRAWS - len(certified))
    return [
        f"{len(certified) / _DRAWS:.1%}",
        f"{broken / _DRAWS:.1%} ({lower:.1%} to {upper:.1%})",
        f"{median(refused + [point.release_share for point in certified]):.1%}",
        f"{median(refused + [point.released / len(items) for point in certified]):.1%}",
    ]


def print_table(folder: Path) -> None:
    """Markdown, then what 20 labels give."""
    items = _scored(folder / "ragtruth_qa_test.jsonl.gz")
    print("| Target | Labels from | Certified | Bound broken | Median released | Without abstentions |")
    print("|---|---|---|---|---|---|")
    for target in (0.10, 0.05):
        for source, share in (("a file", 1.0), ("the store, first try", share_of_error(1))):
            print(f"| {target:.0%} | {source} | {' | '.join(measure(items, target, _ERROR * share))} |")
    chance = random.Random(0)
    few = [certify(chance.choices(items, k=20), 0.02, _ERROR, _POLICY.threshold) for _ in range(_DRAWS)]
    needs = [found.labels_needed for found in few if isinstance(found, Refused)]
    print(f"\n20 labels, 2% target: {len(needs)} of {_DRAWS} refused. Median need: {median(needs):.0f}.")


def _scored(path: Path) -> list[Item]:
    """By the keyless path with `standard`, as in `bench.accuracy`, whose cache it shares."""
    verifier, ladder = StandardVerifier(CachedEntailment(load_settings())), Ladder(_POLICY)
    items = []
    for row in read_rows(path):
        case = build_case(Trace.model_validate(row))
        found = assess(case.trace, case, verifier.verify(case, math.inf), None)
        items.append(ladder.place(found, row["grounded"]))
    return items


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the data folder")
    print_table(parser.parse_args().folder)
