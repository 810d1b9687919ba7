"""The run that `gate check` and `gate diagnose` share: each row is answered as soon as it is read."""

import asyncio
import json
import sys
from collections import Counter
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from gate.analysis.analyst import Analyst
from gate.files.walk import Source, complain, walk
from gate.intake import parse_json
from gate.pipeline import Job
from gate.refusal import Refusal
from gate.settings import Settings
from gate.wiring import build_pipeline
from rules.decision import Decision

Answer = TypeVar("Answer", bound=Decision)


def decide_rows(
    source: Source,
    settings: Settings,
    build: Callable[[dict[str, Any]], Job],
    answer: Callable[[Analyst, Job], Coroutine[Any, Any, Answer]],
    show: Callable[[str, Answer], None] | None,
) -> Counter[str]:
    """Prints with `show`, or else as JSON. Counts the rows by decision, and the `bad` ones."""
    pipeline = build_pipeline(settings)
    analyst = Analyst(pipeline, settings)
    totals: Counter[str] = Counter()
    # On a terminal the answers themselves show the progress, and a bar would garble them.
    rows = walk(source, settings, lambda body: build(parse_json(body, settings)), bar=not sys.stdout.isatty())
    with asyncio.Runner() as runner, rows as jobs:
        try:
            for place, job in jobs:
                if isinstance(job, Refusal):
                    complain(place, job.detail)
                    totals["bad"] += 1
                    continue
                found = runner.run(answer(analyst, job))
                totals[found.decision] += 1
                if show:
                    show(place, found)
                else:
                    # ASCII escapes keep control characters from a terminal, and suit any locale.
                    print(json.dumps(found.model_dump(mode="json")), flush=True)
        finally:
            runner.run(analyst.aclose())
            runner.run(pipeline.aclose())
    return totals
