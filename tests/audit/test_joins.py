"""The bounds on requests that wait for their answer."""

import asyncio
import uuid
from datetime import timedelta

import pytest

from audit.joins import Joins
from gate.settings import Settings
from gate.wiring import build_store
from tests.support.servers import wait_for


@pytest.fixture
def store(redis_server):
    with asyncio.Runner() as runner:
        store = build_store(Settings(redis_prefix=f"{uuid.uuid4().hex}:"), redis_server.url)
        store.run = runner.run
        yield store
        runner.run(store.aclose())


def test_past_the_bound_the_oldest_text_goes_and_its_id_takes_no_other(store, redis_server):
    joins = Joins(store, timedelta(minutes=1), most_bytes=25)
    for id in "abc":
        assert store.run(joins.put("app", id, "é" * 5))
        store.run(asyncio.sleep(0.002))
    assert not store.run(joins.put("app", "a", "other"))
    assert [store.run(joins.take("app", id)) for id in "abc"] == [None, "é" * 5, "é" * 5]
    assert redis_server.client.get(store.keys.litellm("bytes")) == "0"


def test_an_unanswered_request_expires_and_gives_its_room_back(store, redis_server):
    redis, name = redis_server.client, store.keys.litellm
    brief, lasting = (Joins(store, timedelta(seconds=seconds), 1000) for seconds in (0.3, 60))
    store.run(brief.put("app", "a", "unanswered"))
    store.run(lasting.put("app", "b", "12"))
    wait_for(lambda: "unanswered" not in redis_server.dump(name("")))
    store.run(lasting.put("app", "c", "345"))
    assert (store.run(brief.take("app", "a")), redis.get(name("bytes"))) == (None, "5")
    assert all(redis.pttl(key) > 0 for key in redis.scan_iter(name("*")))
