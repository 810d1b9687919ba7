"""The loop over a file's rows that all commands share, with its progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress

from gate.files.columns import Columns
from gate.files.reader import read_rows
from gate.files.row import Meter
from gate.refusal import Refusal
from gate.settings import Settings

Taken = TypeVar("Taken")


@dataclass(frozen=True)
class Source:
    """A path, or `-` for standard input, and the sheet to read if it is a workbook."""

    file: str
    sheet: str | None = None


def complain(place: str, detail: str) -> None:
    """Names a bad row on standard error."""
    print(f"gate: {place}: {detail}", file=sys.stderr)


@contextmanager
def walk(
    source: Source,
    settings: Settings,
    take: Callable[[bytes], Taken],
    *,
    columns: Columns | None = None,
    bar: bool = True,
) -> Iterator[Iterator[tuple[str, Taken | Refusal]]]:
    """Gives each row's place, with what `take` made of its JSON or why the row is bad."""
    meter = Meter()
    shown = bar and sys.stderr.isatty() and not (source.file == "-" and sys.stdin.isatty())
    progress = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    rows = read_rows(
        source.file,
        columns or Columns(settings.map),
        settings.max_body_bytes,
        sheet=source.sheet,
        meter=meter,
        tell=lambda note: print(f"gate: {note}", file=sys.stderr),
    )

    def each() -> Iterator[tuple[str, Taken | Refusal]]:
        task = progress.add_task("Reading", total=None)
        for count, row in enumerate(rows, 1):
            if shown:
                progress.update(task, description=f"{count:,} rows", completed=meter.done, total=meter.total)
            try:
                taken: Taken | Refusal = take(row.body)
            except Refusal as refusal:
                taken = refusal
            yield row.place, taken

    with closing(rows), progress if shown else nullcontext():
        yield each()
