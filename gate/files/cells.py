"""One cell as text, a number, a label, a time, a list or an object. A ValueError says what was expected."""

import math
import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Any

from gate.files.literals import opens_a_list, read_literal

# Spreadsheets save a boolean in their own language.
_TRUE = "true yes y t wahr vrai verdadero vero verdadeiro waar"
_FALSE = "false no n f falsch faux falso onwaar"
_BOOLEANS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
_ZERO_OR_ONE = re.compile(r"([01])(?:[.,]0+)?")
_NO_NUMBER = frozenset({"nan", "n/a", "na", "#n/a", "null", "none", "-"})
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")
_ACCOUNTING = re.compile(r"^(?:\(([\d.,]+)\)|([\d.,]+)-)$")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_DAYS = ("%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%d/%m/%Y", "%m/%d/%Y")
_LAST_SERIAL_DAY = 100_000


def is_blank(cell: object) -> bool:
    """pandas has NaN for a blank."""
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def as_text(cell: object) -> Any:
    """As a spreadsheet would show it. Parquet's own lists and objects stay as they are."""
    match cell:
        case str():
            return cell.strip()
        case bytes():
            return cell.decode(errors="replace")
        case list() | dict():
            return cell
        case bool():
            return str(cell).upper()
        case float() if cell.is_integer():
            return str(int(cell))
        case datetime() if cell.time() == time() and not cell.tzinfo:
            return cell.date().isoformat()
        case date() | time():
            return cell.isoformat()
    return str(cell)


def as_boolean(cell: object) -> bool | None:
    """None for a blank."""
    if is_blank(cell):
        return None
    word = str(cell).strip().lower()
    found = digit[1] == "1" if (digit := _ZERO_OR_ONE.fullmatch(word)) else _BOOLEANS.get(word)
    if found is None:
        raise ValueError("Expected true or false, yes or no, 1 or 0, or a blank.")
    return found


def as_number(cell: object, *, whole: bool, decimal_comma: bool) -> float | None:
    """`whole` says that it is a count, and `decimal_comma` that the file's separator suggests one."""
    text = re.sub(r"[\s'’]", "", unicodedata.normalize("NFKC", str(cell))).replace("−", "-").lower()
    text = _ACCOUNTING.sub(r"-\1\2", text)
    if text in _NO_NUMBER:
        return None
    if isinstance(cell, str) and (grouped := _THOUSANDS.fullmatch(text)):
        if whole or text.count(grouped[1]) > 1:
            text = text.replace(grouped[1], "")
        elif grouped[1] == "," and not decimal_comma:
            raise ValueError("A comma before three digits could mean thousands or decimals. Use a point.")
    if "," in text and "." in text:
        text = text.replace(min(",.", key=text.rindex), "")
    try:
        return float(text.replace(",", ".").removesuffix("%") + ("e-2" if text.endswith("%") else ""))
    except ValueError:
        raise ValueError("Expected a number.") from None


def as_moment(cell: object) -> object:
    """A time as spreadsheets rewrite it. ISO 8601 and Unix time are given back as they came."""
    text = str(cell).strip()
    if re.fullmatch(r"\d{1,6}(?:[.,]\d+)?", text):
        if (days := float(text.replace(",", "."))) < _LAST_SERIAL_DAY:
            return datetime(1899, 12, 30) + timedelta(seconds=round(days * 86_400))
    elif not re.match(r"\d{4}-|\d+(?:\.\d+)?$", text):
        readings = set()
        for form in (day + clock for day in _DAYS for clock in _CLOCKS):
            with suppress(ValueError):
                readings.add(datetime.strptime(text, form))
        if len(readings) > 1:
            raise ValueError("The day and the month could be either way round. Write it as 2026-03-02.")
        return next(iter(readings), text)
    return text


def as_list(cell: object) -> list[Any] | str:
    """The list that is written in it, or else its text."""
    text = as_text(cell)
    if not isinstance(text, str):
        return text if isinstance(text, list) else [text]
    if isinstance(found := read_literal(text), list):
        return found
    if opens_a_list(text):
        raise ValueError("It opens like a list, but is no whole JSON or Python list. It may have been cut.")
    return text


def as_object(cell: object) -> Any:
    """The object that is written in it, or else its text."""
    text = as_text(cell)
    found = read_literal(text) if isinstance(text, str) else None
    return text if found is None else found
