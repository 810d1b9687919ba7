from hypothesis import given
from hypothesis import strategies as st

from gate.console.marks import mark
from rules.claim import Claim, Evidence
from rules.trace import Trace


def claim_over(text, start, end, verdict="supported"):
    span = {"start": start, "end": end, "text": text[start:end]}
    evidence = (Evidence(passage_id="1", **span),)
    return Claim(**span, verdict=verdict, support=1, local_verdict=verdict, critical=False, evidence=evidence)


@given(st.text("ab <😀\n", min_size=1, max_size=12), st.data())
def test_pieces_keep_all_the_text_and_each_claim_covers_exactly_its_span(text, data):
    span = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    claims = [claim_over(text, *ends) for ends in data.draw(st.lists(span, max_size=4))]
    marked = mark(Trace(answer=text, passages=[text]), claims)
    for pieces in (marked.answer, marked.passages[0]):
        assert "".join(piece.text for piece in pieces) == text
        for number, claim in enumerate(claims, 1):
            own = [piece for piece in pieces if number in piece.claims]
            assert ("".join(piece.text for piece in own), own[0].start) == (claim.text, claim.start)
            assert [piece for piece in pieces if number in piece.ending] == own[-1:]


def test_the_worst_verdict_shows_where_evidence_overlaps():
    claims = [claim_over("abcd", 0, 3), claim_over("abcd", 2, 4, "contradicted")]
    pieces = mark(Trace(answer="abcd", passages=["abcd"]), claims).passages[0]
    assert [(piece.text, piece.claims) for piece in pieces] == [("ab", (1,)), ("c", (2, 1)), ("d", (2,))]
