"""Labelled answers for fitting and benchmarks, and a label for each of their claims."""

import gzip
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gate.case import Case, ClaimSpan
from gate.claims import build_case
from gate.claims.fragments import polar_question
from rules.trace import Trace

Row = dict[str, Any]

FITTING_FILES = ("ragtruth_qa_train", "ragtruth_summary_train", "ragbench_dev", "summedits_dev")
_YES_OR_NO = re.compile(r"\W*(Yes|No)\W*?[.,](?! (?:if|but|only|provided|as long|unless))")
_SCENARIOS = Path(__file__).parent / "scenarios"


@dataclass(frozen=True)
class Example:
    """One labelled answer."""

    source: str
    row: Row
    case: Case
    unsupported: tuple[bool | None, ...]
    """For each checkable claim. None where the answer's label does not say which claim is at fault."""


def read_rows(path: Path) -> list[Row]:
    """JSON Lines, gzipped or not."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def scenario_rows() -> Iterator[Row]:
    """The model-written scenarios: each grounded answer, a bare yes or no against it, and each fault."""
    for path in sorted(_SCENARIOS.glob("*.jsonl")):
        for number, scenario in enumerate(read_rows(path)):
            shared = {
                "group": f"{path.stem}-{number}",
                "query": scenario["query"],
                "passages": scenario["passages"],
            }
            for answer in scenario["answers"]:
                yield shared | {"answer": answer, "grounded": True, "kind": "grounded"}
            if (opening := _YES_OR_NO.match(scenario["answers"][0])) and polar_question(scenario["query"]):
                yield shared | {
                    "answer": "No." if opening[1] == "Yes" else "Yes.",
                    "grounded": False,
                    "kind": "negation",
                }
            for which, kind, old, new in scenario["faults"]:
                yield shared | {
                    "answer": scenario["answers"][which].replace(old, new),
                    "grounded": False,
                    "kind": kind,
                }


def fitting_examples(folder: Path) -> list[Example]:
    """All that may be fitted on. No test file is opened."""
    sources = {name: read_rows(folder / f"{name}.jsonl.gz") for name in FITTING_FILES}
    sources["scenarios"] = list(scenario_rows())
    return [example for name, rows in sources.items() for example in _labelled(name, rows)]


def _labelled(source: str, rows: list[Row]) -> Iterator[Example]:
    cases = [build_case(Trace.model_validate(row)) for row in rows]
    known_good: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for row, case in zip(rows, cases, strict=True):
        if row["grounded"]:
            known_good[row["group"]].update((span.statement, span.context) for span in case.claims)
    for row, case in zip(rows, cases, strict=True):
        spans = [span for span in case.claims if span.checkable]
        labels: list[bool | None]
        if row["grounded"] or row.get("spans"):
            labels = [_overlaps(span, row.get("spans", [])) for span in spans]
        else:
            labels = _by_difference(spans, known_good[row["group"]])
        yield Example(source, row, case, tuple(labels))


def _overlaps(span: ClaimSpan, faults: list[Row]) -> bool:
    """Marked ranges often spill a character or two into the next claim."""
    shared = ((min(span.end, f["end"]) - max(span.start, f["start"]), f["end"] - f["start"]) for f in faults)
    return any(length >= min(4, whole) and length > 0 for length, whole in shared)


def _by_difference(spans: list[ClaimSpan], known_good: set[tuple[str, str]]) -> list[bool | None]:
    """In an edited answer, the fault is in a claim that no grounded answer to the same passages has."""
    statements = {statement for statement, _ in known_good}
    changed = [span for span in spans if span.statement not in statements]
    return [
        False if (span.statement, span.context) in known_good else True if changed == [span] else None
        for span in spans
    ]
