"""Cuts a trace into claims and evidence sentences."""

import math
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from gate.case import Case
from gate.claims.passages import evidence_sentences
from gate.claims.split import split_claims
from rules.trace import Trace

T = TypeVar("T")


def build_case(trace: Trace, deadline: float = math.inf) -> Case:
    """The trace as both checkers read it. Raises TimeoutError once `time.monotonic()` passes `deadline`."""
    found = list(_until(deadline, evidence_sentences(trace.passages)))
    return Case(
        trace, split_claims(trace), tuple(pair[0] for pair in found), tuple(pair[1] for pair in found)
    )


def _until(deadline: float, items: Iterable[T]) -> Iterator[T]:
    for item in items:
        if time.monotonic() > deadline:
            raise TimeoutError
        yield item
