"""The `gate` command: a file for each subcommand. They import their work late, so `--help` is quick."""

import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from gate.cli.calibrate import calibrate
from gate.cli.check import check
from gate.cli.diagnose import diagnose
from gate.cli.drain import drain
from gate.cli.eval import evaluate
from gate.cli.export import export
from gate.cli.import_ import import_
from gate.cli.label import label
from gate.cli.models import models
from gate.cli.replay import replay
from gate.cli.report import report
from gate.cli.serve import serve
from gate.cli.token import token
from gate.cli.worker import set_aside, worker
from gate.collector import collect_rarely
from gate.errors import SetupError

# Typer's own tracebacks can show local variables, and so users' text.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(serve)
app.command()(worker)
app.command()(set_aside)
app.command()(drain)
app.command()(check)
app.command()(diagnose)
app.command("eval")(evaluate)
app.command()(report)
app.command()(export)
app.command("import")(import_)
app.command()(label)
app.command()(calibrate)
app.command()(replay)
app.command()(token)
app.add_typer(models, name="models")


def _show_version(asked: bool) -> None:
    if asked:
        print(version("rag-release-gate"))
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Checks each claim of a RAG answer against its passages, then releases, holds or escalates it."""


def main() -> None:
    """The entry point."""
    collect_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="gate")
    except SetupError as error:
        print(f"gate: {error}", file=sys.stderr)
        sys.exit(2)
