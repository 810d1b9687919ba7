"""Empties a spool from outside the gate."""

import asyncio
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from audit.connection import StoreUnavailable
from audit.spool_replay import Fate, Replayer
from gate.errors import SetupError
from gate.settings import Settings
from gate.wiring import build_spool, open_store

_PAUSE_SECONDS = 0.2


@dataclass(frozen=True)
class Drained:
    """What a drain did, and what it left."""

    replayed: int
    """By this command. A running gate may have replayed more."""
    left: int
    damaged: int
    other_prefixes: int
    """Entries in this data folder that were spooled under another `redis_prefix`."""
    error: str | None
    """Why Redis last refused."""


async def drain(settings: Settings, seconds: float) -> Drained:
    """Replays until the spool is empty or the time is up. A gate that runs on the folder takes turns."""
    if not settings.data_dir.is_dir():
        raise SetupError(f"There is no folder {settings.data_dir}. Name the gate's with --data-dir.")
    spool, cause = build_spool(settings), None
    if spool is None:
        raise SetupError("There is no spool on Windows.")
    fates: Counter[Fate] = Counter()
    try:
        await asyncio.to_thread(spool.survey)
        if spool.totals().entries:
            async with open_store(settings) as store:
                replayer = Replayer(store, spool, lambda fate, _: fates.update([fate]))
                with suppress(TimeoutError):
                    async with asyncio.timeout(seconds):
                        while spool.totals().entries > 0:
                            try:
                                await replayer.run()
                            except StoreUnavailable as error:
                                cause = str(error)
                            await asyncio.sleep(_PAUSE_SECONDS)
        listed = await asyncio.to_thread(spool.survey)
        others = sum(path.parent != spool.folder for path in spool.folder.parent.glob("*/*.jsonl"))
    except OSError as error:
        raise SetupError(f"Cannot use {spool.folder}: {error.strerror}.") from None
    left = sum(not entry.damaged for entry in listed)
    return Drained(fates["replayed"], left, len(listed) - left, others, cause if left else None)
