"""The rows that people label. None shows the gate's verdict or score."""

import csv
import io
import json
import re
from collections.abc import AsyncIterator, Iterable

from audit.record import Record
from audit.sample import Sample
from audit.text import Text
from rules.trace import Trace

ID_GUARD = "id-"
"""Put before an id that a spreadsheet would take for a number."""
_ANSWERS = ("grounded", "expected_decision", "note")
_NUMBER = re.compile(r"\d+(e\d+)?", re.IGNORECASE)
_SIGNS = "=+@＝＋－＠"
_FORMULA = re.compile(rf"[\t\r\n]|[\s\ufeff\u200b]*[{_SIGNS}-]")
# A spreadsheet that expects another separator starts cells in the middle of ours. "- " is left to lists.
_INNER_FORMULA = re.compile(rf'(?<=[;\t\r\n])(?=[ "]{{0,8}}(?:[{_SIGNS}]|-(?! )))')
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
# Excel holds 32,767 UTF-16 units in a cell, and spills the rest into new rows.
_LONGEST_CELL_BYTES = 2 * 32_000


async def to_label(sample: Sample, policy: str | None) -> AsyncIterator[tuple[Record, Text]]:
    """The sampled decisions that have their text and no label: those that were skipped, then the rest."""
    marks = sorted((await sample.marks()).values(), key=lambda mark: mark.draw)
    for mark in marks:
        if mark.grounded is None and policy in (None, mark.stratum.policy):
            for found in await sample.with_text([mark.decision_id]):
                yield found
    async for record, text in sample.unlabelled():
        if policy in (None, record.policy.name):
            yield record, text


def csv_header() -> str:
    """The first line."""
    return _line(["id", *_ANSWERS, "query", "answer", "passages", "history"])


def csv_row(decision_id: str, request: Trace) -> str:
    """No cell can become a formula."""
    passages = "\n\n".join(f"[{passage.id}] {passage.text}" for passage in request.passages)
    history = "\n".join(f"{turn.role}: {turn.content}" for turn in request.history)
    texts = (_cell(text, decision_id) for text in (request.query, request.answer, passages, history))
    guard = ID_GUARD if _NUMBER.fullmatch(decision_id) else ""
    return _line([guard + decision_id, *("" for _ in _ANSWERS), *texts])


def json_row(decision_id: str, request: Trace) -> str:
    """A request with empty labels, so that `gate eval` can read it too once they are filled in."""
    shown = request.model_dump(mode="json", include={"query", "answer", "passages", "history"})
    return json.dumps({"id": decision_id, **dict.fromkeys(_ANSWERS), **shown}, ensure_ascii=False) + "\n"


def _cell(text: str, decision_id: str) -> str:
    text = _INNER_FORMULA.sub("'", _CONTROLS.sub("\ufffd", text))
    if len(units := text.encode("utf-16-le", "replace")) > _LONGEST_CELL_BYTES:
        kept = units[:_LONGEST_CELL_BYTES].decode("utf-16-le", "ignore")
        text = f"[Cut to fit a cell. Read it all at /v1/decisions/{decision_id}]\n{kept}"
    return f"'{text}" if _FORMULA.match(text) else text


def _line(cells: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()
