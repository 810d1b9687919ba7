"""Prints the accuracy table on the test files: `python -m bench.accuracy DATA_FOLDER [PAIRS_FILE]`."""

import argparse
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

from bench.data import Row, read_rows
from bench.inference_cache import CachedEntailment
from gate.claims import build_case
from gate.compose import assess
from gate.models.entailment import Inference
from gate.settings import load_settings
from gate.verifier.fast import FastVerifier
from gate.verifier.pairs import Pair
from gate.verifier.protocol import Verifier
from gate.verifier.standard import StandardVerifier
from rules.policy import Policy
from rules.release import Ruling, apply_policy
from rules.trace import Trace

TEST_FILES = ("ragtruth_qa_test", "ragbench_test", "summedits_test", "ragtruth_data2txt_test")


@dataclass(frozen=True)
class Scored:
    """A labelled row, decided under the default policy."""

    row: Row
    ruling: Ruling

    @property
    def bad(self) -> bool:
        return not self.row["grounded"]

    @property
    def withheld(self) -> bool:
        return self.ruling.decision != "release"


class _Collector:
    """Notes which pairs the verifier asks about, so that all cores can run them at once."""

    def __init__(self) -> None:
        self.pairs: list[Pair] = []

    def infer(self, pairs: Sequence[Pair]) -> Iterator[tuple[int, Inference]]:
        self.pairs += pairs
        return iter(())


def decide(rows: Sequence[Row], verifier: Verifier) -> list[Scored]:
    """The pipeline's keyless path."""
    scored = []
    for row in rows:
        trace = Trace.model_validate(row)
        case = build_case(trace)
        scored.append(
            Scored(row, apply_policy(assess(trace, case, verifier.verify(case, math.inf), None), Policy()))
        )
    return scored


def decide_standard(rows: Sequence[Row], model: CachedEntailment) -> list[Scored]:
    """The same with `standard`, through the cache."""
    collector = _Collector()
    decide(rows, StandardVerifier(collector))
    model.fill(collector.pairs)
    return decide(rows, StandardVerifier(model))


def _auroc(scored: Sequence[Scored]) -> float:
    return float(roc_auc_score([one.bad for one in scored], [-one.ruling.score for one in scored]))


def _grouped(scored: Sequence[Scored], field: str) -> dict[str, list[Scored]]:
    groups = defaultdict(list)
    for one in scored:
        if one.row.get(field):
            groups[one.row[field]].append(one)
    return dict(sorted(groups.items()))


def measures(scored: Sequence[Scored]) -> dict[str, str]:
    """The figures for one file."""
    good, bad = [one for one in scored if not one.bad], [one for one in scored if one.bad]
    best_half = sorted(scored, key=lambda one: (-one.ruling.score, not one.bad))[: len(scored) // 2]
    released = [one for one in scored if one.ruling.reasons == ("supported",)]
    figures = {
        "AUROC": f"{_auroc(scored):.3f}",
        "F1": f"{f1_score([one.bad for one in scored], [one.withheld for one in scored]):.3f}",
        "faulty withheld": f"{np.mean([one.withheld for one in bad]):.1%}",
        "grounded released": f"{np.mean([not one.withheld for one in good]):.1%}",
        "false-release rate": f"{np.mean([one.bad for one in released]):.1%}",
        "false releases, best-scored half": f"{np.mean([one.bad for one in best_half]):.1%}",
        "grounded escalated": f"{np.mean([one.ruling.decision == 'escalate' for one in good]):.1%}",
        "grounded held as off topic": f"{np.mean(['off_topic' in one.ruling.reasons for one in good]):.1%}",
    }
    if subsets := {name: _auroc(members) for name, members in _grouped(scored, "subset").items()}:
        figures["mean AUROC over subsets"] = f"{np.mean(list(subsets.values())):.3f}"
        figures |= {f"AUROC, {name}": f"{value:.3f}" for name, value in subsets.items()}
    for kind, members in _grouped(bad, "kind").items():
        figures[f"withheld, {kind}"] = f"{sum(one.withheld for one in members)}/{len(members)}"
    return figures


def print_table(paths: Sequence[Path]) -> None:
    """Markdown: for each file, both verifiers side by side."""
    model = CachedEntailment(load_settings())
    for path in paths:
        rows = read_rows(path)
        standard, fast = measures(decide_standard(rows, model)), measures(decide(rows, FastVerifier()))
        print(f"\n| {path.name.partition('.')[0]}, {len(rows)} rows | standard | fast |\n|---|---|---|")
        print("\n".join(f"| {name} | {standard[name]} | {fast[name]} |" for name in standard), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "paths", type=Path, nargs="+", help="the data folder, or any labelled JSON Lines files"
    )
    given: list[Path] = parser.parse_args().paths
    print_table(
        [
            file
            for path in given
            for file in ([path / f"{name}.jsonl.gz" for name in TEST_FILES] if path.is_dir() else [path])
        ]
    )
