"""A report for people at a terminal. Users' text is shown, never interpreted."""

from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from gate.cli.cards import inert
from gate.evaluation.terminal import output_console, print_table
from gate.reporting import tables
from gate.reporting.model import Report


def print_report(report: Report) -> None:
    """What needs attention, the measures, what to fix, then the details."""
    console = output_console()
    console.print(Text(inert(tables.subtitle(report)), "bold"))
    for notice in tables.notices(report):
        console.print(Text(f"! {inert(notice)}", "yellow"))
    if not report.answers:
        console.print(Text(tables.nothing_found(report)))
        return
    grid = Table.grid(padding=(0, 2))
    for name, value, detail in tables.headlines(report):
        grid.add_row(Text(name), Text(value, "bold", justify="right"), Text(detail, "dim"))
    console.print("", grid, "")
    for title, causes in tables.rankings(report):
        console.print(Text(title, "bold"))
        for rank, cause in enumerate(causes, 1):
            console.print(
                Text.assemble(f"{rank:>2}. {inert(tables.label(cause))}  ", (tables.extent(cause), "dim"))
            )
            if cause.fix:
                console.print(Padding.indent(Text(cause.fix), 4))
        console.print()
    for table in tables.detail_tables(report):
        print_table(console, table)
