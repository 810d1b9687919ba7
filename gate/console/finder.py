"""Finds decisions by their ids or their words, with a bound on the work of one page."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from audit.connection import reaching_redis
from audit.keys import position
from audit.record import Summary
from audit.search import Search
from audit.store import Store
from audit.text import Text
from rules.trace import Trace

PAGE = 25
# There is no index of words: it would be one more copy to erase. So a search reads, and stops at a bound.
MOST_READ = 2000
MOST_CHARACTERS = 32_000_000
_SUMMARIES, _TEXTS = 500, 10
_PREVIEW = 200


@dataclass
class Found:
    """One page, the newest first."""

    rows: list[tuple[Summary, Trace | None]] = field(default_factory=list)
    cursor: str | None = None
    """Where the next page starts. None after the last."""
    stopped_at: datetime | None = None
    """The time that the search had got back to, if a bound stopped it."""


async def find(store: Store, search: Search, phrase: str = "", rule_id: str | None = None) -> Found:
    """Decisions with `phrase` in an id, or with each of its words in the query or the answer."""
    found, read, characters = Found(cursor=search.cursor), 0, 0
    limit = _SUMMARIES if phrase or rule_id else PAGE + 1
    while True:
        listed = await store.search(search.model_copy(update={"cursor": found.cursor, "limit": limit}))
        for start in range(0, len(listed.items), _TEXTS):
            batch = listed.items[start : start + _TEXTS]
            for summary, stored in zip(batch, await _texts(store, [one.id for one in batch]), strict=True):
                if read >= MOST_READ or characters >= MOST_CHARACTERS:
                    found.stopped_at = summary.created_at
                    return found
                read, characters = read + 1, characters + len(stored or "")
                trace = _trace(stored)
                if rule_id in (None, summary.rule_id) and _matches(phrase, summary, trace):
                    if len(found.rows) == PAGE:
                        return found
                    found.rows.append((summary, _preview(trace)))
                found.cursor = position(summary.created_at, summary.id)
        found.cursor = listed.next_cursor
        # A short page means that the store has reached its own bound.
        if listed.next_cursor is None or len(listed.items) < limit:
            return found


async def previews(store: Store, ids: Sequence[str]) -> list[Trace | None]:
    """The start of each decision's query and answer, or None once its text is gone."""
    batches = (ids[start : start + _TEXTS] for start in range(0, len(ids), _TEXTS))
    return [_preview(_trace(stored)) for batch in batches for stored in await _texts(store, batch)]


async def _texts(store: Store, ids: Sequence[str]) -> list[str | None]:
    with reaching_redis():
        batch = store.redis.pipeline(transaction=False)
        for decision_id in ids:
            batch.hget(store.keys.text(decision_id), "text")
        return list(await batch.execute())


def _trace(stored: str | None) -> Trace | None:
    return Text.model_validate_json(stored).request if stored else None


def _preview(trace: Trace | None) -> Trace | None:
    return trace and Trace(query=trace.query.strip()[:_PREVIEW], answer=trace.answer.strip()[:_PREVIEW])


def _matches(phrase: str, summary: Summary, trace: Trace | None) -> bool:
    phrase = phrase.casefold()
    # The start of our id counts only at a length that no word has by chance.
    if phrase in (summary.request_id or "").casefold() or (
        len(phrase) >= 8 and summary.id.startswith(phrase)
    ):
        return True
    words = f"{trace.query}\n{trace.answer}".casefold() if trace else ""
    return all(word in words for word in phrase.split())
