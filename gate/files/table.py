"""Finds a table's header among its first records, and reads the rest under it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from gate.files.cells import as_text, is_blank
from gate.files.columns import MOST_TITLE_ROWS, Columns
from gate.files.header import Header
from gate.files.row import Record, Row, fault
from gate.refusal import Refusal

_SURE_SCORE = 2


@dataclass(frozen=True)
class Table:
    """A header, and the records below it."""

    header: Record
    score: int
    records: Iterator[Record]

    @property
    def sure(self) -> bool:
        """One known name could be a title, or a word in a page of notes."""
        return self.score >= _SURE_SCORE


def find_table(records: Iterator[Record], columns: Columns) -> Table | None:
    """Titles, export details and a row of group names may stand above the header."""
    filled = (record for record in records if record.fault or not all(map(is_blank, record.cells)))
    read: list[Record] = []
    best = score = 0
    for record in islice(filled, MOST_TITLE_ROWS):
        read.append(record)
        found = columns.header_score(record.cells)
        if found > score or (found == score == 1 and _filled(read[best]) == 1 < _filled(record)):
            best, score = len(read) - 1, found
        elif score >= _SURE_SCORE:
            break
    return Table(read[best], score, chain(read[best + 1 :], filled)) if score else None


def table_rows(table: Table, columns: Columns, separator: str | None = None) -> Iterator[Row]:
    """With a `separator`, cells can have slipped into the wrong column, so their number is checked."""
    header = Header(table.header, columns, decimal_comma=separator == ";")
    named = max(index for index, name in enumerate(header.names, 1) if name)
    ahead = list(islice(table.records, 2))
    widths = {len(record.cells) for record in ahead}
    for record in chain(ahead, table.records):
        cells, place = record.cells, f"row {record.number}"
        if _is_header_again(record, header, columns):
            header = Header(record, columns, decimal_comma=separator == ";")
            continue
        try:
            if record.fault:
                raise record.fault
            # Some programs end each row with a separator. In one row alone, it may be a stray one.
            padded = widths == {len(cells)} and all(map(is_blank, cells[len(header.names) :]))
            if separator and len(cells) > len(header.names) and not padded:
                raise _miscounted(cells, header, "Quote a cell that holds the separator.")
            if separator and len(cells) < named and not columns.short_rows:
                raise _miscounted(cells, header, "A cell is missing, or one with a line break is not quoted.")
            text = json.dumps(header.read(cells), ensure_ascii=False, default=as_text)
            yield Row(place, text.encode(errors="surrogatepass"))
        except Refusal as refusal:
            yield Row(place, refusal)


def _is_header_again(record: Record, header: Header, columns: Columns) -> bool:
    """As where files were joined. The columns may then be in another order."""
    cells = record.cells
    return (
        len(cells) == len(header.names) > 1
        and all(columns.name(cell) in header.names for cell in cells)
        and sorted(map(columns.name, cells)) == sorted(header.names)
    )


def _filled(record: Record) -> int:
    return sum(not is_blank(cell) for cell in record.cells)


def _miscounted(cells: list[object], header: Header, advice: str) -> Refusal:
    count = f"{len(cells)} cell{'s' * (len(cells) != 1)}"
    return fault(f"The row has {count}, but the header has {len(header.names)}. {advice}")
