"""Cuts a trace into claims and evidence sentences."""

from gate.case import Case
from gate.claims.passages import evidence_sentences
from gate.claims.split import split_claims
from rules.trace import Trace


def build_case(trace: Trace, deadline: float = float("inf")) -> Case:
    """The trace as both checkers read it. Raises TimeoutError once `time.monotonic()` passes `deadline`."""
    found = evidence_sentences(trace.passages, deadline)
    claims = split_claims(trace, deadline)
    return Case(trace, claims, tuple(pair[0] for pair in found), tuple(pair[1] for pair in found))
