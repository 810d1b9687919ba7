"""Prints the verifiers' CPU time, scaling and memory: `python -m bench.cost DATA_FOLDER`."""

import argparse
import math
import resource
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench.data import read_rows
from gate.case import ClaimSpan
from gate.claims import build_case
from gate.models.entailment import EntailmentModel
from gate.settings import load_settings
from gate.text.sentences import sentence_spans
from gate.verifier import entailment_folder
from gate.verifier.fast import FastVerifier
from gate.verifier.features import read_claim
from gate.verifier.index import EvidenceIndex
from gate.verifier.pairs import entailment_pair
from gate.verifier.protocol import Verifier
from gate.verifier.standard import StandardVerifier
from rules.trace import Trace

Work = Callable[[Trace], object]


def _verify(verifier: Verifier, trace: Trace) -> object:
    return verifier.verify(build_case(trace), math.inf)


def _every_sentence(model: EntailmentModel, trace: Trace) -> object:
    """The baseline: the same model and evidence selection, on each sentence of the answer."""
    index = EvidenceIndex(build_case(trace))
    sentences = (
        (trace.answer[start:end], start, end)
        for start, end in sentence_spans(trace.answer, 0, len(trace.answer))
    )
    readings = (read_claim(ClaimSpan(text, start, end, text), index) for text, start, end in sentences)
    return list(model.infer([entailment_pair(reading, index) for reading in readings]))


def _cpu_seconds(work: Work, trace: Trace) -> float:
    started = time.process_time()
    work(trace)
    return time.process_time() - started


def _scaling(name: str, work: Work, traces: list[Trace]) -> None:
    """Ten different answers or passage sets against each one alone, so that no repeat is skipped as a
    duplicate.
    """
    passages = [passage.text for trace in traces for passage in trace.passages]
    answer = "\n\n".join(trace.answer for trace in traces)
    alone = sum(_cpu_seconds(work, trace) for trace in traces)
    more_passages = sum(
        _cpu_seconds(work, Trace.model_validate({**dict(trace), "passages": passages})) for trace in traces
    )
    short = sum(
        _cpu_seconds(work, Trace.model_validate({"answer": trace.answer, "passages": passages}))
        for trace in traces
    )
    long = _cpu_seconds(work, Trace.model_validate({"answer": answer, "passages": passages}))
    print(
        f"{name}: ten times the passages {more_passages / alone:.1f}x, ten times the answer "
        f"{10 * long / short:.1f}x"
    )


def measure(folder: Path, answers: int) -> None:
    """One thread. The three take turns on each answer, so that a busy machine slows them alike."""
    rows = read_rows(folder / "ragtruth_qa_test.jsonl.gz")
    # A step that shares no factor with the six generators of each question takes them all in turn.
    traces = [Trace.model_validate(rows[7 * place % len(rows)]) for place in range(answers)]
    model = EntailmentModel(entailment_folder(load_settings()), threads=1)
    works: dict[str, Work] = {
        "entailment on every sentence": partial(_every_sentence, model),
        "standard": partial(_verify, StandardVerifier(model)),
        "fast": partial(_verify, FastVerifier()),
    }
    seconds: dict[str, float] = defaultdict(float)
    for trace in traces:
        for name, work in works.items():
            seconds[name] += _cpu_seconds(work, trace)
    baseline = seconds["entailment on every sentence"]
    for name, total in seconds.items():
        print(
            f"{name}: {1000 * total / answers:.1f} ms an answer, {total / baseline:.4f}x "
            f"(1/{baseline / total:.1f})"
        )
    for name in ("standard", "fast"):
        _scaling(name, works[name], traces[:10])
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--answers", type=int, default=90)
    arguments = parser.parse_args()
    measure(arguments.folder, arguments.answers)
