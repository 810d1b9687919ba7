"""Cuts passages into evidence sentences. A table row or a JSON field is a sentence too."""

import re
from collections.abc import Iterator, Sequence

from gate.claims.bounds import Allowance
from gate.claims.records import record_fields
from gate.text.sentences import LONGEST_SENTENCE, each_sentence, trim
from gate.text.tables import cells, row_statement
from gate.text.words import plain
from rules.claim import Evidence
from rules.trace import Passage

_HAS_WORD = re.compile(r"[^\W_]")
_TABLE = re.compile(
    r"^([^\n|]*\|[^\n]*)\n(?:[ \t|:]*-[-|: \t\r]*\n)((?:[^\n|]*\|[^\n]*(?:\n|$))++)", re.MULTILINE
)
_ROW = re.compile(r"[^\n]+")


def evidence_sentences(passages: Sequence[Passage], deadline: float) -> list[tuple[Evidence, str]]:
    """Every sentence of every passage, in order, each with its plain statement."""
    allowance = Allowance(sum(len(passage.text) for passage in passages), deadline)
    found = []
    for passage in passages:
        text = passage.text
        for start, end, statement in record_fields(text, deadline) or _prose_and_tables(text):
            said = plain(statement) if _HAS_WORD.search(statement) else None
            allowance.spend(said or "")
            if said is not None:
                found.append(
                    (Evidence(passage_id=passage.id, start=start, end=end, text=text[start:end]), said)
                )
    return found


def _prose_and_tables(text: str) -> Iterator[tuple[int, int, str]]:
    position = 0
    for table in _TABLE.finditer(text) if "|" in text else ():
        yield from _prose(text, position, table.end(1))
        headers = cells(table[1][:LONGEST_SENTENCE])
        for row in _ROW.finditer(text, *table.span(2)):
            if len(row[0]) > LONGEST_SENTENCE:
                yield from _prose(text, *row.span())
            else:
                yield *trim(text, *row.span()), row_statement(headers, cells(row[0]))
        position = table.end()
    yield from _prose(text, position, len(text))


def _prose(text: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    for first, last in each_sentence(text, start, end):
        yield first, last, text[first:last].replace("**", "").replace("`", "")
