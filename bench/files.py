"""Peak memory and speed of reading files, by format and length. Linux only: it reads /proc.

python -m bench.files                      the reader alone
python -m bench.files check --json         a command, on CSV with tiny rows

ROWS=1000,10000 sets other lengths.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pyarrow
import pyarrow.parquet
import xlsxwriter

Rows = list[dict[str, str]]
_COUNTS = [int(count) for count in os.environ.get("ROWS", "10000,100000").split(",")]
# The peak that the kernel gives a parent starts from the parent's own size.
_PEAK = """
import atexit, re, sys
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
atexit.register(lambda: print(peak(), file=sys.stderr))
"""
_READ = """
from gate.files.columns import Columns
from gate.files.reader import read_rows
assert sum(bool(row.body) for row in read_rows(sys.argv[1], Columns({}), 1 << 22)) == int(sys.argv[2])
"""
_COMMAND = "from gate.cli import main; main()"


def _csv(path: Path, rows: Rows) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])


def _xlsx(path: Path, rows: Rows) -> None:
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for number, cells in enumerate([rows[0], *(row.values() for row in rows)]):
            sheet.write_row(number, 0, list(cells))


_WRITERS: dict[str, Callable[[Path, Rows], object]] = {
    "JSON Lines": lambda path, rows: path.write_text("\n".join(map(json.dumps, rows))),
    "JSON array": lambda path, rows: path.write_text(json.dumps(rows)),
    "JSON, wrapped": lambda path, rows: path.write_text(json.dumps({"data": rows})),
    "CSV": _csv,
    "xlsx, shared strings": _xlsx,
    "Parquet": lambda path, rows: pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path),
}


def _rows(count: int, sentences: int) -> Rows:
    """No two rows share a text, so a workbook's shared strings grow with the rows."""
    facts = (f"Order {number} ships today." for number in range(count))
    return [{"answer": fact, "passages": " ".join([fact] * sentences), "grounded": "true"} for fact in facts]


def _measure(code: str, *arguments: object) -> str:
    started = time.monotonic()
    command = [sys.executable, "-c", _PEAK + code, *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True)
    return f"{int(done.stderr.split()[-1]) / 1024:.0f} MB, {time.monotonic() - started:.0f} s"


def main(command: list[str]) -> None:
    """Prints a row of a Markdown table for each format."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows")
        for name, write in ({" ".join(command): _csv} if command else _WRITERS).items():
            print(f"| {name} |", end="")
            for count in _COUNTS:
                write(path, _rows(count, 1 if command else 40))
                found = _measure(_COMMAND, *command, path) if command else _measure(_READ, path, count)
                print(f" {found} |", end="", flush=True)
            print()


if __name__ == "__main__":
    main(sys.argv[1:])
