"""Cuts an answer into claims that cover all of it.

A claim looks only backwards for context, so text appended to an answer never changes an earlier claim.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from gate.case import ClaimSpan, Form
from gate.claims import fragments, inline, no_claim
from gate.claims.blocks import Block, blocks
from gate.claims.bounds import Allowance
from gate.claims.citations import Citations
from gate.claims.clauses import clause_spans
from gate.claims.framing import without_framing
from gate.claims.refusals import opens_with_refusal
from gate.text.sentences import sentence_spans
from gate.text.words import AUXILIARIES, POINTING_BACK, content_stems, plain, words
from rules.trace import Trace

_HAS_WORD = re.compile(r"[^\W_]")
_HAS_FIGURE = re.compile(r"\d|://|www\.")
_LONGEST_CONTEXT = 200


def split_claims(trace: Trace, deadline: float = float("inf")) -> tuple[ClaimSpan, ...]:
    """The claims of the answer, in order. Only a blank answer has none."""
    answer = trace.answer
    claims: list[ClaimSpan] = []
    waiting: ClaimSpan | None = None
    allowance = Allowance(len(answer), deadline)
    for piece in _Reader(trace).pieces():
        allowance.spend(piece.statement)
        if waiting:
            piece, waiting = _joined(answer, waiting, piece, keep=piece), None
        if piece.statement or piece.checkable:
            claims.append(piece)
        elif claims:
            claims[-1] = _joined(answer, claims[-1], piece, keep=claims[-1])
        else:
            waiting = piece
    # Nothing but syntax, such as "..." or "[1]": there is nothing that could support it.
    return (replace(waiting, checkable=True),) if waiting else tuple(claims)


def _joined(answer: str, first: ClaimSpan, second: ClaimSpan, keep: ClaimSpan) -> ClaimSpan:
    dangling = first.dangling_citations + second.dangling_citations
    return replace(
        keep,
        text=answer[first.start : second.end],
        start=first.start,
        end=second.end,
        dangling_citations=dangling,
        cited=first.cited + second.cited,
        checkable=keep.checkable or bool(dangling and keep.statement),
    )


class _Reader:
    """Walks the answer once, remembering the lead-ins that are in force."""

    def __init__(self, trace: Trace) -> None:
        self.answer = trace.answer
        self.query = trace.query[-2000:]
        self.question = fragments.polar_question(self.query)
        self.citations = Citations(trace.passages)
        self.lead_ins: list[tuple[int, str]] = []
        self.previous = ""

    def pieces(self) -> Iterator[ClaimSpan]:
        for block in blocks(self.answer):
            depth = block.indent if block.kind in ("item", "row", "header", "code") else -1
            self.lead_ins = [(level, text) for level, text in self.lead_ins if level < depth]
            if block.kind in ("row", "header", "code"):
                yield self._literal(block)
                continue
            spans = [
                clause
                for sentence in sentence_spans(self.answer, block.body, block.end)
                for clause in clause_spans(self.answer, *sentence, polar_query=self.question is not None)
            ] or [(block.end, block.end)]
            for number, (start, end) in enumerate(spans):
                claim = self._prose(block, start if number else block.start, start, end)
                if claim.form == "lead_in":
                    self.lead_ins.append((depth, claim.statement if claim.checkable else ""))
                if claim.checkable:
                    self.previous = claim.statement
                yield claim

    def _literal(self, block: Block) -> ClaimSpan:
        text = self.answer[block.start : block.end]
        if block.kind == "code":
            said, dangling = plain(self.answer[block.body : block.end]), tuple[str, ...]()
        else:
            uncited, dangling, _ = self.citations.strip(block.statement)
            said = inline.statement(uncited)
        said = said if _HAS_WORD.search(said) else ""
        # A header with a figure or a verb says something of its own.
        checkable = bool(said) and (block.kind != "header" or _states(said))
        form: Form = "code" if block.kind == "code" else "row" if block.kind == "row" else "lead_in"
        fact = checkable and block.kind != "header"
        return ClaimSpan(text, block.start, block.end, said, self._lead_in(), checkable, fact, dangling, form)

    def _prose(self, block: Block, start: int, body: int, end: int) -> ClaimSpan:
        uncited, dangling, cited = self.citations.strip(self.answer[body:end])
        framed = inline.statement(uncited)
        span = ClaimSpan(self.answer[start:end], start, end, "", "", False, False, dangling, cited=cited)
        if not _HAS_WORD.search(framed):
            return span
        said = without_framing(framed)
        leads_in = block.kind == "heading" or framed.endswith(":")
        if self.question and (reply := fragments.polar_statement(said or framed, self.question)):
            return replace(span, statement=reply, checkable=True, plain_fact=True, form="polar")
        if not dangling and no_claim.asserts_nothing(said, self.query, leads_in):
            return replace(span, statement=framed, form="lead_in" if leads_in else "sentence")
        form, context = self._form(block, said, leads_in)
        fact = bool(_HAS_FIGURE.search(said)) or (form != "lead_in" and _plainly_asserts(said, form))
        return replace(span, statement=said, context=context, checkable=True, plain_fact=fact, form=form)

    def _form(self, block: Block, said: str, leads_in: bool) -> tuple[Form, str]:
        if leads_in:
            return "lead_in", ""
        if POINTING_BACK.intersection(words(said)[:2]) and self.previous:
            return "item" if block.kind == "item" else "sentence", self.previous[:_LONGEST_CONTEXT]
        if block.kind == "item":
            return "item", self._lead_in()
        if fragments.is_fragment(said):
            return "fragment", plain(self.query)[-_LONGEST_CONTEXT:]
        return "sentence", ""

    def _lead_in(self) -> str:
        return " ".join(text for _, text in self.lead_ins[-2:] if text)[-_LONGEST_CONTEXT:]


def _states(text: str) -> bool:
    return bool(_HAS_FIGURE.search(text) or AUXILIARIES.intersection(words(text)))


def _plainly_asserts(said: str, form: Form) -> bool:
    """A question, or the assistant speaking of itself, is left to the LLM judge to classify."""
    tokens = words(said)
    if said.endswith("?") or not tokens or tokens[0] in ("i", "please", "let", "thanks", "thank"):
        return False
    return not opens_with_refusal(said) and (form != "sentence" or len(content_stems(said)) > 1)
