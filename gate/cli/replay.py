"""`gate replay`."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from gate.cli.options import AsJson

_SINCE = "From this time: ISO 8601, in UTC unless it has an offset, or a span back from now such as 7d."
_STORE = ("redis_", "data_dir", "record_retention_days")


def replay(
    config: Annotated[Path, typer.Option(metavar="NEW", help="The settings file to try.")],
    policy: Annotated[str | None, typer.Option(help="Only decisions under this policy.")] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help=_SINCE)] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Before this time.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show which stored decisions other settings would flip. It calls no model and changes nothing.

    Exits 0, or 2 on bad input or when these settings can replay none of the decisions.
    """
    import asyncio

    from audit import replay as replaying
    from audit.sample import Sample
    from audit.stats_model import Scope
    from gate.errors import SetupError
    from gate.evaluation.terminal import output_console, print_table
    from gate.logs import configure_logs
    from gate.reporting.scope import parse_moment
    from gate.settings import load_settings, read_toml
    from gate.tuning.scorers import policies_with_scorers
    from gate.tuning.terminal import replay_notes, replay_tables
    from gate.wiring import open_store

    configure_logs(sys.stderr)
    scope = Scope(policy=policy, since=parse_moment("--since", since), until=parse_moment("--until", until))
    new = load_settings(config)
    if policy is not None and policy not in new.policies:
        raise SetupError(f"--policy must be one of: {', '.join(new.policies)}.")
    for key in read_toml(config):
        if os.environ.get(variable := f"GATE_{key.upper()}"):
            print(f"gate: {variable} overrides `{key}` in {config}, as it would in a gate.", file=sys.stderr)
    # A file that holds only the new policies still finds the running gate's store.
    stored = load_settings().model_copy(
        update={key: getattr(new, key) for key in new.model_fields_set if key.startswith(_STORE)}
    )

    async def gather() -> replaying.Replay:
        running = await policies_with_scorers(new)
        async with open_store(stored) as store:
            return await replaying.replay(Sample(store), running, scope)

    found = asyncio.run(gather())
    if as_json:
        print(json.dumps(found.model_dump(mode="json")))
    elif found.replayed:
        for table in replay_tables(found):
            print_table(output_console(), table)
    for note in replay_notes(found):
        print(f"gate: {note}", file=sys.stderr)
    raise typer.Exit(2 if not found.replayed and (found.needs_eval or found.unknown_policy) else 0)
