"""Streams the sheets of an xlsx workbook.

openpyxl and calamine hold all shared strings in memory, and give a formula with no saved value as a blank.
"""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import IO, Any
from xml.etree.ElementTree import Element, fromstring, iterparse

from gate.files.row import Meter, Record, Unreadable, fault
from gate.files.shelf import Shelf

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_COLUMN = re.compile(r"[A-Z]{1,3}")
# Built-in formats by id, as far as they matter here.
_FORMATS = {
    str(id): code
    for code, ids in (
        ("%", (9, 10)),
        ("y", (*range(14, 37), *range(50, 59))),
        ("h", (18, 19, 20, 21, 45, 46, 47)),
    )
    for id in ids
}
_FORMAT_LITERAL = re.compile(r'"[^"]*"|\[[^]]*]|[\\_*].')
_LAST_DAY = 2_900_000
_LONGEST_CELL = 32_767
_CUT = "The cell is full at Excel's 32,767 characters, so its text was probably cut. Use JSON Lines or CSV."
_UNCALCULATED = "The formula has no saved value. Open the workbook in a spreadsheet and save it again."
_ERROR = "The cell holds a spreadsheet's error, such as #N/A."


@dataclass(frozen=True)
class Sheet:
    """One tab."""

    name: str
    part: str


class Workbook:
    """Shared strings wait on the shelf, so memory does not grow with the rows."""

    def __init__(self, file: IO[bytes], strings: Shelf) -> None:
        self._zip = zipfile.ZipFile(file)
        self._strings = strings
        main = self._main_part()
        book, links = fromstring(self._zip.read(main)), self._links(main)
        self.sheets = [
            Sheet(sheet.get("name", ""), links[link][1])
            for sheet in book.iterfind(".//{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id") and links[link][0] == "worksheet"
        ]
        self._epoch = (
            datetime(1904, 1, 1) if _flag(book, "workbookPr", "date1904") else datetime(1899, 12, 30)
        )
        # Libraries that write formulas save 0 for each, and ask for this.
        self._zero_is_no_value = _flag(book, "calcPr", "fullCalcOnLoad")
        parts = {kind: part for kind, part in links.values() if part in self._zip.namelist()}
        self._formats = _formats(self._zip.read(parts["styles"])) if "styles" in parts else {}
        if "sharedStrings" in parts:
            with self._zip.open(parts["sharedStrings"]) as part:
                for item in _elements(part, "si"):
                    strings.add(_text(item).encode())

    def size(self, sheet: Sheet) -> int:
        """In the unit that `records` counts in."""
        return self._zip.getinfo(sheet.part).file_size

    def records(self, sheet: Sheet, meter: Meter) -> Iterator[Record]:
        """Hidden and filtered rows too."""
        number, before = 0, meter.done
        with self._zip.open(sheet.part) as part:
            for row in _elements(part, "row"):
                number = int(row.get("r", number + 1))
                cells: list[Any] = []
                for cell in row.iterfind("{*}c"):
                    cells += [None] * (_column(cell.get("r", "")) - len(cells))
                    cells.append(self._value(cell))
                meter.done = before + part.tell()
                yield Record(number, cells)

    def _value(self, cell: Element) -> Any:
        kind, saved = cell.get("t", "n"), cell.findtext("{*}v")
        if kind == "inlineStr":
            return _whole("".join(map(_text, cell.iterfind("{*}is"))))
        unsaved = saved is None or (not saved and kind != "str") or (saved == "0" and self._zero_is_no_value)
        if unsaved and kind != "b" and cell.find("{*}f") is not None:
            return fault(_UNCALCULATED)
        if not saved:
            return None
        if kind == "s":
            return _whole(self._strings[int(saved)].decode())
        if kind == "b":
            return saved in ("1", "true")
        if kind != "n":
            return fault(_ERROR) if kind == "e" else _whole(_unescaped(saved))
        return self._number(saved, self._formats.get(cell.get("s", "0"), ""))

    def _number(self, saved: str, code: str) -> Any:
        number = float(saved)
        if re.search("[ymdhs]", code) and 0 <= number < _LAST_DAY:
            moment = self._epoch + timedelta(milliseconds=round(number * 86_400_000))
            return moment.time() if number < 1 else moment
        # A spreadsheet shows 15 digits, and saves 0.83 as 0.82999999999999996.
        if "%" in code:
            return f"{number * 100:.15g}%"
        return int(saved) if saved.isdecimal() else float(f"{number:.15g}")

    def _main_part(self) -> str:
        names = self._zip.namelist()
        if "mimetype" in names and b"opendocument" in self._zip.read("mimetype"):
            raise Unreadable("it is an OpenDocument file. Save it as xlsx or CSV.")
        main = dict(self._links("").values()).get("officeDocument", "") if "_rels/.rels" in names else ""
        if main.endswith(".bin"):
            raise Unreadable("it is a binary workbook (xlsb). Save it as xlsx or CSV.")
        if not posixpath.basename(main).startswith("workbook"):
            raise Unreadable(
                "it is a zip archive, but no xlsx workbook. Unpack it, or save it as xlsx or CSV."
            )
        return main

    def _links(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and the path of each part that this one refers to, by id."""
        folder, name = posixpath.split(part)
        return {
            link.attrib["Id"]: (
                posixpath.basename(link.attrib["Type"]),
                posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/"),
            )
            for link in fromstring(self._zip.read(posixpath.join(folder, "_rels", f"{name}.rels")))
        }


def _elements(part: IO[bytes], tag: str) -> Iterator[Element]:
    """Each is dropped from the tree once it is used."""
    parents: list[Element] = []
    for event, element in iterparse(part, ("start", "end")):
        if event == "start":
            parents.append(element)
            continue
        parents.pop()
        if element.tag.rpartition("}")[2] == tag:
            yield element
            parents[-1].remove(element)


def _flag(book: Element, tag: str, name: str) -> bool:
    return any(found.get(name) in ("1", "true") for found in book.iterfind(f"{{*}}{tag}"))


def _formats(xml: bytes) -> dict[str, str]:
    """The number format of each style, less its literal text."""
    styles = fromstring(xml)
    codes = _FORMATS | {
        own.attrib["numFmtId"]: _FORMAT_LITERAL.sub("", own.get("formatCode", "")).lower()
        for own in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    used = styles.iterfind("{*}cellXfs/{*}xf")
    return {str(index): codes.get(style.get("numFmtId", ""), "") for index, style in enumerate(used)}


def _text(item: Element) -> str:
    """Plain, or in runs of formatting. Phonetic hints are no part of it."""
    runs = (item, *item.iterfind("{*}r"))
    return _unescaped("".join(run.findtext("{*}t") or "" for run in runs))


def _unescaped(text: str) -> str:
    if "_x" not in text:
        return text
    units = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _whole(text: str) -> Any:
    # Excel counts UTF-16 units, and Python's writers count code points.
    if len(text) > _LONGEST_CELL // 2 and _LONGEST_CELL in (len(text), len(text.encode("utf-16-le")) // 2):
        return fault(_CUT)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _column(reference: str) -> int:
    index = 0
    for letter in found[0] if (found := _COLUMN.match(reference)) else "":
        index = index * 26 + ord(letter) - ord("A") + 1
    return index - 1
