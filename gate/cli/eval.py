"""`gate eval`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from gate.cli.options import FORMATS, AsJson, Config, Map, Sheet, settings_for_rows
from gate.cli.outputs import check_outputs, write
from gate.errors import SetupError

_FILES = f"Requests with `grounded`, as {FORMATS}"
_BY = "Break the figures down by a field, such as generator.model, or by `file`. May be repeated."
_CANDIDATE = 'Settings to compare, such as "name=strict threshold=0.9". Repeat it; the first is the baseline.'
_LIMIT = "Exit 1 if the measured false-release rate is over this share (0.02 is 2%), or unknown."
_UPPER = "Compare the upper end of the rate's 95% interval with --max-false-release."
_RECORD = "Store the figures, so that `gate report` knows these prompt versions were evaluated."
_AT_ONCE = "Rows at once. Default: 1, or 8 with an LLM judge, whose in-flight cap always holds."


def evaluate(
    files: Annotated[list[str] | None, typer.Argument(metavar="FILE...", help=_FILES)] = None,
    golden: Annotated[bool, typer.Option("--golden", help="Run the built-in, model-written cases.")] = False,
    by: Annotated[list[str] | None, typer.Option(metavar="FIELD", help=_BY)] = None,
    html: Annotated[Path | None, typer.Option(help="Write a self-contained report here.")] = None,
    results: Annotated[
        Path | None, typer.Option(help="Write each case's result here, as JSON Lines.")
    ] = None,
    max_false_release: Annotated[float | None, typer.Option(metavar="RATE", help=_LIMIT)] = None,
    upper_bound: Annotated[bool, typer.Option("--upper-bound", help=_UPPER)] = False,
    candidate: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE...", help=_CANDIDATE)] = None,
    candidates: Annotated[Path | None, typer.Option(help="A TOML file of candidates.")] = None,
    input_price: Annotated[
        float | None, typer.Option(help="Of a million of the judge's input tokens.")
    ] = None,
    output_price: Annotated[float | None, typer.Option(help="Of a million of its output tokens.")] = None,
    concurrency: Annotated[int | None, typer.Option(min=1, help=_AT_ONCE)] = None,
    policy: Annotated[str, typer.Option(help="The policy for rows that name none.")] = "default",
    record: Annotated[bool, typer.Option("--record", help=_RECORD)] = False,
    paths: Map = None,
    sheet: Sheet = None,
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Measure the gate on labelled rows, or compare candidates, with no server.

    Exits 0, or 1 if --max-false-release is not met, or 2 on bad input.
    """
    import asyncio

    from gate.cli.cards import inert
    from gate.evaluation import recording, terminal
    from gate.evaluation.candidates import load_candidates
    from gate.evaluation.results import result_lines
    from gate.evaluation.runs import load_pipelines, run_all
    from gate.evaluation.samples import GOLDEN, read_dataset
    from gate.evaluation.summary import Limit, summarise
    from gate.files.walk import Source
    from gate.logs import configure_logs

    configure_logs(sys.stderr)
    sources = list(dict.fromkeys([*(files or ()), *([str(GOLDEN)] if golden else ())]))
    if not sources:
        raise SetupError("Name a file of labelled rows, or try the built-in ones with --golden.")
    _check_numbers(max_false_release, upper_bound, input_price, output_price)
    check_outputs([path for path in (html, results) if path], [*sources, candidates, config])
    settings = settings_for_rows(config, paths, policy)
    prices = {} if input_price is None else {"input_price": input_price, "output_price": output_price}
    matrix = load_candidates(settings, candidates, candidate or (), prices)
    fields = by or ([] if files else ["kind"])
    inputs = [Source(file, sheet) for file in sources]
    dataset = read_dataset(inputs, settings, policy, fields, comparing=len(matrix) > 1)
    terminal.print_bad_rows(dataset.bad_rows)
    if not dataset.samples:
        raise SetupError("No row could be evaluated.")
    if record:
        recording.check_store(settings)

    pipelines = load_pipelines(matrix)
    with terminal.progress(len(dataset.samples) * len(matrix)) as advance:
        runs = asyncio.run(run_all(dataset, matrix, pipelines, concurrency, advance))
    limit = None
    if max_false_release is not None:
        limit = Limit(max_false_release=max_false_release, compares="upper" if upper_bound else "rate")
    summary = summarise(dataset, runs, limit)

    # The files come first, so that a closed pipe cannot cost them.
    try:
        if results:
            write(results, result_lines(runs))
        if html:
            from gate.evaluation.report import render_report

            write(html, [render_report(summary, runs)])
        if record:
            print(inert(recording.record(settings, summary, runs)), file=sys.stderr)
    finally:
        if as_json:
            print(json.dumps(summary.model_dump(mode="json")), flush=True)
        else:
            terminal.print_summary(summary)
        terminal.print_findings(summary)
    raise typer.Exit(2 if dataset.bad_rows else int(any(run.passed is False for run in summary.candidates)))


def _check_numbers(limit: float | None, upper_bound: bool, *prices: float | None) -> None:
    if limit is not None and not 0 <= limit <= 1:
        raise SetupError("--max-false-release is a share from 0 to 1: 0.02 means 2%.")
    if upper_bound and limit is None:
        raise SetupError("--upper-bound needs --max-false-release.")
    if prices.count(None) == 1:
        raise SetupError("Give both --input-price and --output-price, or neither.")
