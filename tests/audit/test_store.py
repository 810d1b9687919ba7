import asyncio
import json
import uuid
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from audit.connection import Retention, connect
from audit.record import Record
from audit.search import Filter, Search
from audit.store import MOST_SCANNED, Attempt, Receipt, Store
from audit.text import Text
from audit.view import present

FORMAT_1 = json.loads(Path(__file__).with_name("format_1.json").read_text())
RECORD = Record.model_validate(FORMAT_1["record"])
TEXT = Text.model_validate(FORMAT_1["text"])
KEEP = Retention(record=timedelta(days=9), text=timedelta(days=2), idempotency=timedelta(days=1))
NOON = datetime(2026, 6, 1, 12, tzinfo=UTC)


@pytest.fixture
def prefix():
    return f"{uuid.uuid4().hex}:"


@pytest.fixture
def run():
    with asyncio.Runner() as runner:
        yield runner.run


@pytest.fixture
def open_store(redis_server, prefix, run):
    stores = []

    def build(retention=KEEP, hash_key=None):
        stores.append(Store(connect(redis_server.url), prefix, retention, hash_key))
        return stores[-1]

    yield build
    for store in stores:
        run(store.aclose())


def record(name, at=NOON, **changes):
    return RECORD.model_copy(update={"id": name, "created_at": at, **changes})


def ids(page):
    return [item.id for item in page.items]


def test_format_1_still_opens_and_ignores_fields_of_later_versions():
    shown = present(Record.model_validate(FORMAT_1["record"] | {"later": 1}), TEXT)
    assert shown.claims[0].text == "You have 30 days to ask for a refund."
    assert shown.claims[0].evidence[0].text == "Refunds are accepted within 14 days."
    assert shown.claims[0].evidence[0].passage_id == "policy-4"


def test_a_repeated_write_makes_one_record_and_does_not_bring_erased_text_back(open_store, run):
    store, attempt = open_store(), Attempt("key", "body")
    assert run(store.save(record("a"), TEXT, attempt)) is True
    assert run(store.read("a")) == (record("a"), TEXT)
    assert run(store.erase_text("a"))
    assert run(store.save(record("a"), TEXT, attempt)) is False
    assert run(store.read("a")) == (record("a"), None)
    assert ids(run(store.search(Search()))) == ["a"]


def test_a_write_under_a_used_idempotency_key_stores_nothing(open_store, run):
    store = open_store()
    run(store.save(record("a"), TEXT, Attempt("key", "body")))
    assert run(store.save(record("b"), TEXT, Attempt("key", "other"))) == Receipt("a", "body")
    assert run(store.read("b")) is None


def test_record_text_and_idempotency_key_each_have_their_own_retention(open_store, run, redis_server, prefix):
    run(open_store().save(record("a"), TEXT, Attempt("k", "body")))
    days = [redis_server.client.ttl(prefix + key) / 86400 for key in ("record:a", "text:a", "idempotency:k")]
    assert days == pytest.approx([9, 2, 1], abs=0.01)


def test_a_text_retention_of_zero_stores_no_text(open_store, run, redis_server, prefix):
    run(open_store(replace(KEEP, text=timedelta())).save(record("a"), TEXT))
    assert "Refunds" not in redis_server.dump(prefix)


def test_indexes_forget_what_is_past_retention(open_store, run, redis_server, prefix):
    store = open_store()
    run(store.save(record("old"), TEXT))
    run(store.save(record("new", NOON + timedelta(days=10)), TEXT))
    assert redis_server.client.zcard(f"{prefix}index:all") == 1


def test_pages_neither_skip_nor_repeat_within_one_instant_or_when_records_arrive(open_store, run):
    store = open_store()
    for name in "abcdef":
        run(store.save(record(name), TEXT))
    pages = [run(store.search(Search(limit=2)))]
    run(store.save(record("late", NOON + timedelta(seconds=1)), TEXT))
    while pages[-1].next_cursor:
        pages.append(run(store.search(Search(limit=2, cursor=pages[-1].next_cursor))))
    assert [ids(page) for page in pages] == [["f", "e"], ["d", "c"], ["b", "a"]]


def test_since_is_inclusive_and_until_is_not(open_store, run):
    store = open_store()
    for hour, name in enumerate("abcd"):
        run(store.save(record(name, NOON + timedelta(hours=hour)), TEXT))
    assert ids(run(store.search(Search(since="2026-06-01T13:00", until="2026-06-01T17:00+02:00")))) == [
        "c",
        "b",
    ]


def test_a_search_that_scans_its_fill_hands_back_a_cursor(open_store, run, redis_server, prefix):
    store = open_store()
    run(store.save(record("a"), TEXT))
    expired = {f"{2 * 10**15 + n:018d}-gone": 0 for n in range(MOST_SCANNED)}
    redis_server.client.zadd(f"{prefix}index:all", expired)
    first = run(store.search(Search()))
    assert ids(first) == []
    assert ids(run(store.search(Search(cursor=first.next_cursor)))) == ["a"]


def test_replicas_agree_on_the_generated_key_and_a_setting_replaces_it(open_store, run):
    stores = (open_store(), open_store(), open_store(hash_key="a key from the settings"))
    one, two, own = (run(store.hasher())("query", "why?") for store in stores)
    assert one == two != own


def test_a_stream_gives_each_match_once_oldest_first_and_ends_though_writes_go_on(
    open_store, run, redis_server, prefix
):
    store = open_store()
    for number in range(450):
        run(store.save(record(f"r{number}", NOON + timedelta(seconds=number)), TEXT))
    redis_server.client.delete(f"{prefix}record:r7")

    async def names(**wanted):
        found = []
        async for entry in store.stream(Filter(**wanted)):
            found.append(entry.record.id)
            await store.save(record(f"late{len(found)}", NOON + timedelta(hours=1)), TEXT)
        return found

    assert run(names()) == [f"r{number}" for number in range(450) if number != 7]
    assert run(names(since=NOON + timedelta(seconds=2), until=NOON + timedelta(seconds=4))) == ["r2", "r3"]
    assert run(names(policy="no-such")) == []
