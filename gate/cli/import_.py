"""`gate import`."""

from typing import Annotated

import typer

from gate.cli.options import AsJson, Config


def import_(
    file: Annotated[
        str, typer.Argument(help="From `gate export --all`, gzipped or not. `-` is standard input.")
    ],
    as_json: AsJson = False,
    config: Config = None,
) -> None:
    """Add an archive to the store. What the store already holds is kept, so it is safe to repeat.

    Exits 0, or 2 on a faulty file or a failure of Redis.
    """
    import asyncio
    import json
    from dataclasses import asdict

    from gate.settings import load_settings
    from gate.transfer import import_all

    done = asyncio.run(import_all(load_settings(config), file))
    if as_json:
        print(json.dumps(asdict(done)))
    else:
        there = done.present + done.different
        print(f"Decisions added: {done.added}. Already there: {there}. Expired: {done.expired}.")
    notes = {
        f"Decisions whose labels, feedback or review differ: {done.different}. The store's are kept.": (
            done.different
        ),
        f"Certificates that differ: {done.different_certificates}. The store's are kept.": (
            done.different_certificates
        ),
        "The archive was made under another hash key, so its query hashes and idempotency keys will not "
        "match new ones. If the source sets `hash_key`, set the same here.": done.different_hash_key,
    }
    for note, applies in notes.items():
        if applies:
            typer.echo(f"gate: {note}", err=True)
