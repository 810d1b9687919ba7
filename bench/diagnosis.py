"""How often an induced fault gets the right diagnosis: `python -m bench.diagnosis ROWS.jsonl.gz [COUNT]`."""

import asyncio
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from bench.data import read_rows
from bench.diagnosis_faults import SIZES, induced
from bench.inference_cache import CachedEntailment
from gate.forensics.embedder import load_embedder
from gate.pipeline import Job, Pipeline
from gate.settings import Settings
from gate.verifier.standard import StandardVerifier
from rules.decision import Decision
from rules.diagnosis import diagnose
from rules.diagnosis.packs import PACKS, Pack
from rules.diagnosis.table import RULES
from rules.diagnosis.vocabulary import Diagnosed, Standing
from rules.policy import Policy

Measured = tuple[str, int, Decision]


def _shows(found: Diagnosed, symptom: str) -> bool:
    return any(seen.id == symptom for seen in found.symptoms)


FAULTS: dict[str, Callable[[Diagnosed], bool]] = {
    "off_topic": lambda d: d.rule_id == "R09",
    "no_answer": lambda d: d.rule_id in ("R08", "R03") and _shows(d, "retrieval_failure_masquerading"),
    "cut_short": lambda d: d.rule_id in ("R02", "R03"),
    "noise": lambda d: d.rule_id in ("R01", "R05"),
    "duplicates": lambda d: any(seen.rule == "duplicate-chunks" for seen in d.diagnosis.evidence),
    "invented": lambda d: _shows(d, "unsupported_confident_claims"),
    "hedging": lambda d: d.rule_id == "R06",
}
CONTROLS: dict[str, Callable[[Diagnosed], bool]] = dict.fromkeys(
    ("untouched", "resized"), lambda d: d.rule_id == "R07"
)


def standard_pipeline() -> Pipeline:
    """The keyless default, on one core, with the entailment model's outputs kept on disk."""
    settings = Settings(verifier="standard", verifier_threads=1)
    return Pipeline(StandardVerifier(CachedEntailment(settings)), None, 600, load_embedder(settings))


async def decide_all(path: Path, count: int) -> list[Measured]:
    """Every induced trace, through the whole pipeline."""
    pipeline = standard_pipeline()
    return [
        (fault, k, (await pipeline.run(Job(trace, "default", Policy(), patient=True))).decision)
        for fault, k, trace in induced(read_rows(path), count)
    ]


def report(measured: Sequence[Measured], pack: Pack) -> str:
    """The confusion table in Markdown. Of the controls, only released answers count."""
    found = [(name, k, d, diagnose(d.forensics, Standing.of(d), pack)) for name, k, d in measured]
    rules = sorted(RULES)
    table = [[f"`{pack.name}`", "Right", *(f"k = {k}" for k in SIZES), *rules]]
    table.append(["---"] * len(table[0]))
    everything = []
    for fault, is_right in (FAULTS | CONTROLS).items():
        rows = [(k, said) for name, k, d, said in found if name == fault and (fault in FAULTS or d.deliver)]
        marks = [is_right(said) for _, said in rows]
        by_size = [_rate([is_right(said) for k, said in rows if k == size]) for size in SIZES]
        counts = Counter(said.rule_id for _, said in rows)
        table.append([fault, _rate(marks), *by_size, *(str(counts[rule] or "") for rule in rules)])
        everything += marks if fault in FAULTS else []
    withheld = [said.rule_id == "R07" for _, _, decision, said in found if not decision.deliver]
    lines = [f"| {' | '.join(row)} |" for row in table]
    return "\n".join([*lines, f"\nAll faults: {_rate(everything)}. Withheld with R07: {_rate(withheld)}.\n"])


def _rate(marks: Sequence[bool]) -> str:
    return f"{sum(marks)}/{len(marks)} ({sum(marks) / max(1, len(marks)):.0%})"


if __name__ == "__main__":
    decisions = asyncio.run(decide_all(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 105))
    for each in PACKS.values():
        print(report(decisions, each))
