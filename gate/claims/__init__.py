"""Cuts a trace into claims and evidence sentences."""

from gate.case import Case
from gate.claims.passages import evidence_sentences
from gate.claims.split import split_claims
from rules.trace import Trace


def build_case(trace: Trace) -> Case:
    """The trace as both checkers read it."""
    found = evidence_sentences(trace.passages)
    return Case(
        trace, split_claims(trace), tuple(pair[0] for pair in found), tuple(pair[1] for pair in found)
    )
