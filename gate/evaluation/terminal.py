"""An evaluation for people at a terminal. Users' text is shown, never interpreted."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import rich.table
from rich import box, get_console
from rich.console import Console, JustifyMethod
from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

from gate.cli.cards import inert
from gate.evaluation.samples import BadRow
from gate.evaluation.summary import Summary
from gate.evaluation.tables import Table, cautions, group_tables, measures_table, verdict

_MOST_FLIPS = 15
_MOST_BAD_ROWS = 50
_SECONDS_BETWEEN_LINES = 15
_PIPE_WIDTH = 240
_SHORT_NAME = 24


@contextmanager
def progress(total: int) -> Iterator[Callable[[], None]]:
    """Gives the function to call after each row. A log, which cannot show a bar, gets a line at times."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Evaluating", total=total)
        told = time.monotonic()

        def advance() -> None:
            nonlocal told
            bar.advance(task)
            if bar.disable and time.monotonic() - told >= _SECONDS_BETWEEN_LINES:
                told = time.monotonic()
                print(f"gate: evaluated {bar.tasks[0].completed:.0f} of {total}", file=sys.stderr)

        yield advance


def print_bad_rows(rows: Sequence[BadRow]) -> None:
    """Names them on standard error."""
    for row in rows[:_MOST_BAD_ROWS]:
        print(f"gate: {inert(row.file)}: {row.place}: {row.detail}", file=sys.stderr)
    if len(rows) > _MOST_BAD_ROWS:
        print(f"gate: and {len(rows) - _MOST_BAD_ROWS} more bad rows.", file=sys.stderr)


def print_summary(summary: Summary) -> None:
    """The measures, the groups and the flips."""
    console = output_console()
    for table in (measures_table(summary), *group_tables(summary), *_flip_tables(summary)):
        print_table(console, table)


def output_console() -> Console:
    """Standard output. A pipe gets long lines."""
    return get_console() if sys.stdout.isatty() else Console(width=_PIPE_WIDTH)


def print_table(console: Console, table: Table) -> None:
    """Under its title."""
    console.print(Text(inert(table.title), "bold"))
    shown = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for number, name in enumerate(table.head):
        # On a narrow terminal the figures wrap at their spaces, so that short names stay whole.
        whole = number == 0 and all(len(row[0]) <= _SHORT_NAME for row in table.rows)
        side: JustifyMethod = "left" if number < table.labels else "right"
        shown.add_column(Text(inert(name)), justify=side, overflow="fold", no_wrap=whole)
    for row in table.rows:
        shown.add_row(*(Text(inert(cell)) for cell in row))
    console.print(shown, "")


def print_findings(summary: Summary) -> None:
    """The cautions and the verdicts. They go to standard error, so that `--json` shows them too."""
    verdicts = [verdict(run, summary.limit) for run in summary.candidates] if summary.limit else []
    for line in (*cautions(summary), *verdicts):
        print(inert(line), file=sys.stderr)


def _flip_tables(summary: Summary) -> Iterator[Table]:
    first, *others = summary.candidates
    for run in others:
        if run.against_first and (flips := run.against_first.flips):
            shown = sorted(flips, key=lambda flip: (flip.effect != "broken", not flip.effect))[:_MOST_FLIPS]
            rest = f" ({len(shown)} of {len(flips)}; --results has all)" if len(shown) < len(flips) else ""
            rows: list[tuple[str, ...]] = [(f.case, f.before, f.after, f.effect or "") for f in shown]
            yield Table(f"Flipped by {run.name}{rest}", ("Case", first.name, run.name, "Effect"), rows, 4)
