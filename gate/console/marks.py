"""Cuts an answer and its passages into the pieces that a page colours and links."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rules.claim import Claim, Evidence, Verdict
from rules.trace import Trace

# Where spans overlap, the worst verdict shows.
_WORST_FIRST: tuple[Verdict, ...] = ("contradicted", "unsupported", "partial", "supported", "no_claim")

Span = tuple[int, int, int]
"""Start and end in code points, then the claim's number from 1."""


@dataclass(frozen=True)
class Piece:
    """A stretch of text that the same claims cover throughout."""

    text: str
    start: int
    claims: tuple[int, ...]
    """The worst first. Empty for unmarked text."""
    ending: tuple[int, ...]
    """The claims whose span ends with this piece."""


@dataclass(frozen=True)
class Marked:
    """A trace with its claims laid over it."""

    claims: Sequence[Claim]
    answer: list[Piece]
    passages: list[list[Piece]]
    places: dict[str, int]

    def claim(self, number: int) -> Claim:
        """The claim with this number."""
        return self.claims[number - 1]

    def anchor(self, evidence: Evidence) -> str:
        """The id of the element where this evidence starts. Passage ids are users' words, so it has none."""
        return f"passage-{self.places[evidence.passage_id]}-{evidence.start}"


def mark(trace: Trace, claims: Sequence[Claim]) -> Marked:
    """Each claim in the answer, and its evidence in the passages."""
    numbered = list(enumerate(claims, 1))
    rank = {number: (_WORST_FIRST.index(claim.verdict), number) for number, claim in numbered}
    cited: dict[str, list[Span]] = defaultdict(list)
    for number, claim in numbered:
        for found in claim.evidence:
            cited[found.passage_id].append((found.start, found.end, number))
    spans = [(claim.start, claim.end, number) for number, claim in numbered]
    return Marked(
        claims,
        list(_cut(trace.answer, spans, rank)),
        [list(_cut(passage.text, cited[passage.id], rank)) for passage in trace.passages],
        {passage.id: place for place, passage in enumerate(trace.passages, 1)},
    )


def _cut(text: str, spans: Sequence[Span], rank: dict[int, tuple[int, int]]) -> Iterator[Piece]:
    starting: dict[int, list[Span]] = defaultdict(list)
    for span in spans:
        starting[span[0]].append(span)
    cuts = {0, len(text), *(min(place, len(text)) for span in spans for place in span[:2])}
    covering: list[Span] = []
    for start, end in pairwise(sorted(cuts)):
        covering = [span for span in (*covering, *starting[start]) if span[1] > start]
        numbers = sorted({span[2] for span in covering}, key=rank.__getitem__)
        ending = sorted({span[2] for span in covering if span[1] == end})
        yield Piece(text[start:end], start, tuple(numbers), tuple(ending))
