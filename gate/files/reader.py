"""The one reader behind every command that takes a file of rows. The content says the format."""

import gzip
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from typing import IO
from xml.etree.ElementTree import ParseError

from gate.errors import SetupError
from gate.files.cells import is_blank
from gate.files.columns import MOST_TITLE_ROWS, Columns
from gate.files.decoding import is_text, open_text
from gate.files.delimited import delimited_records, find_separator
from gate.files.json_rows import is_preamble, json_rows, opens_json
from gate.files.lines import Lines
from gate.files.parquet import parquet_records
from gate.files.row import Meter, Row, Unreadable
from gate.files.shelf import Shelf
from gate.files.streams import open_stream
from gate.files.table import Table, find_table, table_rows
from gate.files.workbook import Sheet, Workbook

_FORMATS = "Use JSON, JSON Lines, CSV, TSV, xlsx or Parquet."
_COMPRESSED = (b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf")
_OTHER_FILES = {
    b"\xd0\xcf\x11\xe0": "it is an old .xls workbook, or one with a password. Save it as xlsx or CSV.",
    b"%PDF-": f"it is a PDF. {_FORMATS}",
    **dict.fromkeys(_COMPRESSED, "it is compressed, but not by gzip. Unpack it."),
}


def source_name(source: str) -> str:
    """For messages."""
    return "standard input" if source == "-" else source


def read_rows(
    source: str,
    columns: Columns,
    max_bytes: int,
    *,
    sheet: str | None = None,
    meter: Meter | None = None,
    tell: Callable[[str], None] = lambda _: None,
) -> Generator[Row, None, None]:
    """The rows of a path, or of standard input for `-`. Raises SetupError when the file cannot be read.

    `tell` gets what the user should know and is no fault: a sheet that was left out.
    """
    meter = meter or Meter()
    try:
        with ExitStack() as stack:
            stream = open_stream(source, stack, meter)
            if stream.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                yield from _workbook_rows(stream.seekable(stack), columns, sheet, meter, tell)
            elif stream.head.startswith(b"PAR1\x15"):
                records = parquet_records(stream.seekable(stack), meter)
                names = next(records)
                score = columns.header_score(names.cells)
                yield from table_rows(
                    _found(Table(names, score, records) if score else None, columns), columns
                )
            else:
                _refuse_binary(stream.head)
                yield from _text_rows(Lines(open_text(stream.head, stream.data), max_bytes + 1), columns)
        return
    except Unreadable as error:
        cause = str(error)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        cause = "its compressed data is damaged or cut short."
    except UnicodeError:
        cause = "its encoding is damaged. Save it as UTF-8."
    except OSError as error:
        cause = f"{error.strerror}."
    raise SetupError(f"Cannot read {source_name(source)}: {cause}")


def _refuse_binary(head: bytes) -> None:
    for signature, cause in _OTHER_FILES.items():
        if head.startswith(signature):
            raise Unreadable(cause)
    if not is_text(head):
        raise Unreadable(f"it is not text. {_FORMATS}")


def _text_rows(lines: Lines, columns: Columns) -> Iterator[Row]:
    # Line by line, so that JSON Lines on a pipe is decided as it comes.
    heads = (lines.peek(count) for count in range(1, MOST_TITLE_ROWS))
    first = next((head[-1] for head in heads if head and not is_preamble(head[-1])), None)
    if first is None or opens_json(first):
        return json_rows(lines, columns)
    head = lines.peek(MOST_TITLE_ROWS)
    separator = find_separator(lines, columns)
    # JSON Lines whose first line is broken, or is a title.
    if separator is None and any(map(opens_json, head)):
        return json_rows(lines, columns)
    table = find_table(delimited_records(lines, separator, columns), columns) if separator else None
    return table_rows(_found(table, columns), columns, separator)


def _workbook_rows(
    file: IO[bytes], columns: Columns, name: str | None, meter: Meter, tell: Callable[[str], None]
) -> Iterator[Row]:
    try:
        book = Workbook(file, Shelf())
        sheet = _named_sheet(book, name) if name else _only_sheet(book, columns, tell)
        meter.done, meter.total = 0, book.size(sheet)
        yield from table_rows(_found(find_table(book.records(sheet, meter), columns), columns), columns)
    except (zipfile.BadZipFile, ParseError, LookupError, ValueError, NotImplementedError, RuntimeError):
        raise Unreadable("it is a workbook or a zip archive that is damaged or cut short.") from None


def _named_sheet(book: Workbook, name: str) -> Sheet:
    for sheet in book.sheets:
        if sheet.name.strip().casefold() == name.strip().casefold():
            return sheet
    raise Unreadable(f"it has no sheet {name!r}. It has {_listed(book.sheets)}.")


def _only_sheet(book: Workbook, columns: Columns, tell: Callable[[str], None]) -> Sheet:
    tables = {
        sheet: table for sheet in book.sheets if (table := find_table(book.records(sheet, Meter()), columns))
    }
    filled = {sheet: table for sheet, table in tables.items() if next(table.records, None)} or tables
    likely = [sheet for sheet, table in filled.items() if table.sure] or list(filled)
    if not likely:
        raise _no_header(columns)
    if len(likely) > 1:
        raise Unreadable(f"several sheets hold rows: {_listed(likely)}. Choose one with --sheet.")
    others = [
        sheet
        for sheet in book.sheets
        if sheet != likely[0]
        and any(not all(map(is_blank, one.cells)) for one in book.records(sheet, Meter()))
    ]
    if others:
        tell(f"Reading the sheet {_listed(likely)}, and not {_listed(others)}. Choose another with --sheet.")
    return likely[0]


def _listed(sheets: list[Sheet]) -> str:
    return ", ".join(repr(sheet.name) for sheet in sheets)


def _found(table: Table | None, columns: Columns) -> Table:
    if table is None:
        raise _no_header(columns)
    return table


def _no_header(columns: Columns) -> Unreadable:
    return Unreadable(
        f"it is not JSON, and has no header row with {columns.needed}."
        " Name other columns with --map FIELD=COLUMN."
    )
