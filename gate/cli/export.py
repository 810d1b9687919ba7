"""`gate export`."""

import codecs
import io
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gate.cli.options import Config
from gate.cli.outputs import check_outputs
from gate.errors import SetupError

if TYPE_CHECKING:
    from gate.settings import Settings

_OUTPUT = "Write here, not to standard output. It will not replace a file, which may hold labels."
_ALL = "The whole store instead, with users' text, for `gate import`. A .gz output is compressed."


def export(
    output: Annotated[Path | None, typer.Option("--output", "-o", help=_OUTPUT)] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="At most this many rows.")] = None,
    policy: Annotated[str | None, typer.Option(help="Only decisions under this policy.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="JSON Lines, as a .jsonl output is.")] = False,
    everything: Annotated[bool, typer.Option("--all", help=_ALL)] = False,
    config: Config = None,
) -> None:
    """Write the unlabelled audit sample as CSV, in random order and without the gate's verdict.

    Fill in `grounded` from the top, then run `gate label FILE`.
    """
    import asyncio

    from audit.sample import Sample
    from gate.labelling.sheet import csv_header, csv_row, json_row, to_label
    from gate.settings import load_settings
    from gate.wiring import open_store

    check_outputs([output] if output else [], [config])
    if output and output.is_file() and output.stat().st_size:
        raise SetupError(f"Will not replace {output}: it may hold labels. Remove it, or choose another name.")
    as_json = as_json or bool(output and output.suffix.lower() in (".jsonl", ".ndjson"))
    settings = load_settings(config)
    if everything:
        if limit or policy:
            raise SetupError("--all takes the whole store, so it goes with neither --limit nor --policy.")
        _export_all(settings, output)
        return

    async def write_all() -> int:
        count = 0
        async with open_store(settings) as store:
            sample = Sample(store)
            await sample.marks()
            with _writing(output, mark=not as_json) as write:
                write("" if as_json else csv_header())
                async for record, text in to_label(sample, policy):
                    write((json_row if as_json else csv_row)(record.id, text.request))
                    if (count := count + 1) == limit:
                        break
        return count

    if count := asyncio.run(write_all()):
        note = f"Rows: {count}. Fill in `grounded` (yes or no) from the top, then run `gate label FILE`."
    else:
        note = "Nothing to label: no sampled decision that still has its text lacks a label."
    print(f"gate: {note}", file=sys.stderr)


def _export_all(settings: "Settings", output: Path | None) -> None:
    import asyncio

    from gate.transfer import export_all
    from gate.wiring import build_spool

    count = asyncio.run(export_all(settings, output))
    print(f"gate: Decisions: {count}. The archive holds users' text: keep it private.", file=sys.stderr)
    with suppress(OSError):
        if (spool := build_spool(settings)) and (left := spool.totals().entries):
            print(f"gate: It lacks {left} that wait in the spool. See `gate drain`.", file=sys.stderr)


@contextmanager
def _writing(path: Path | None, *, mark: bool) -> Iterator[Callable[[str], object]]:
    """In UTF-8. Excel reads a file as that only if it has the mark, which programs on a pipe trip over."""
    try:
        with path.open("wb") if path else nullcontext(sys.stdout.buffer) as file:
            with suppress(io.UnsupportedOperation):
                if mark and stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                    file.write(codecs.BOM_UTF8)
            yield lambda text: file.write(text.encode(errors="backslashreplace"))
            file.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SetupError(f"Cannot write {path or 'to standard output'}: {error.strerror}.") from None
