"""Rows of a pipe table, read with their headers."""

import re
from itertools import zip_longest

_BAR = re.compile(r"(?<!\\)\|")


def cells(line: str) -> list[str]:
    """The cells of one row."""
    return [cell.strip() for cell in _BAR.split(line.strip().removeprefix("|").removesuffix("|"))]


def row_statement(headers: list[str], row: list[str]) -> str:
    """`Plan: Team, Storage: 2 TB`. A cell beyond the last header is kept."""
    pairs = zip_longest(headers[: len(row)], row, fillvalue="")
    return ", ".join(f"{header}: {cell}" if header else cell for header, cell in pairs if cell)
