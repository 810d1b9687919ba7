"""What an operator does with the requests that kept failing."""

from collections.abc import Sequence

from audit.shadow import SetAside, Standing
from gate.errors import SetupError
from gate.settings import Settings
from gate.shadow.desk import build_queue
from gate.wiring import open_store


async def handle(
    settings: Settings, ids: Sequence[str], *, retry: bool, drop: bool
) -> list[tuple[SetAside, Standing]]:
    """Those with these ids, or all, each with where it then stands. An unknown id changes nothing."""
    async with open_store(settings) as store:
        queue = build_queue(settings, store)
        listed = {found.id: found for found in await queue.list_set_aside()}
        if unknown := [id for id in ids if id not in listed]:
            raise SetupError(f"Not set aside: {', '.join(unknown)}. `gate set-aside` lists those that are.")
        handled = []
        for id in dict.fromkeys(ids or listed):
            standing: Standing = "set_aside"
            if retry and await queue.retry(id):
                standing = "queued"
            if drop and await store.erase_text(id):
                standing = "erased"
            handled.append((listed[id], standing))
        return handled
