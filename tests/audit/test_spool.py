import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from audit.connection import StoreUnavailable, probing
from audit.spool import Spool, Totals
from audit.spool_replay import Head, Replayer
from tests.support.queues import RECORD, TEXT, anyio_backend, replica  # noqa: F401

DAY = 86400


class Rig:
    """Records are kept 9 days, text 2 and reviews 1."""

    def __init__(self, store, folder):
        self.store, self.spool, self.told = store, Spool(folder, 10**6), {}
        self.replay = Replayer(store, self.spool, lambda fate, id: self.told.setdefault(id, fate)).run

    def add(self, id, days=0, head=None, words=None):
        at = datetime.now(UTC) - timedelta(days=days)
        record = RECORD.model_copy(update={"id": id, "created_at": at})
        head = head or Head(record=record, attempt=None, key_id="").model_dump_json().encode()
        self.spool.add(id, at.timestamp(), head, words or TEXT.model_dump_json().encode())

    async def days_left(self, key):
        return await self.store.redis.ttl(self.store.keys.prefix + key) / DAY


@pytest.fixture
async def rig(replica, tmp_path):  # noqa: F811
    return Rig(replica().store, tmp_path / "spool")


async def test_retention_and_the_reviews_wait_count_from_the_decision(rig):
    for id, days in {"young": 0.5, "wordless": 3, "gone": 10}.items():
        rig.add(id, days)
    await rig.replay()
    assert rig.told == {"young": "replayed", "wordless": "replayed", "gone": "expired"}
    left = [await rig.days_left(key) for key in ("record:young", "text:young", "record:wordless")]
    assert left == pytest.approx([8.5, 1.5, 6], abs=0.01)
    assert ((await rig.store.read("wordless"))[1], await rig.store.read("gone")) == (None, None)
    review = (await rig.store.show("young")).review
    assert review.expires_at.timestamp() == pytest.approx(time.time() + DAY / 2, abs=60)


async def test_text_expires_in_the_spool_while_redis_is_avoided(rig):
    rig.add("old", days=3)
    rig.add("new")
    rig.store.redis.connection_pool.avoid(60)
    with pytest.raises(StoreUnavailable):
        await rig.replay()
    assert [bool(rig.spool.read(id)[1]) for id in ("old", "new")] == [False, True]
    probing.set(True)
    await rig.store.check()


async def test_a_faulty_entry_holds_up_no_other_and_can_still_be_erased(rig):
    rig.add("torn", 0.3, head=b'{"format": 1, "rec')
    rig.add("half", 0.2, words=b'{"format": 1, "req')
    rig.add("clash", 0.1)
    rig.add("fine")
    await rig.store.redis.set(rig.store.keys.record("clash"), "of another type")
    await rig.replay()
    assert rig.told == {"torn": "damaged", "half": "damaged", "clash": "refused", "fine": "replayed"}
    assert [bool((await rig.store.read(id))[1]) for id in ("half", "fine")] == [False, True]
    assert (rig.spool.totals().entries, rig.spool.totals().damaged) == (1, 1)
    assert rig.spool.erase("torn")
    assert (rig.spool.folder / "torn.damaged").read_bytes() == b""


async def test_replay_honours_an_erasure_made_elsewhere_and_repeats_nothing(rig, replica):  # noqa: F811
    id, elsewhere = "a" * 32, replica()
    assert [await elsewhere.store.erase_text(id) for _ in range(2)] == [False, False]
    for _ in range(2):
        rig.add(id)
        await rig.replay()
    assert (await rig.store.read(id))[1] is None
    assert await elsewhere.events() == [("decision.escalated", id)]


def test_writers_that_share_a_folder_keep_to_one_bound(tmp_path):
    def add(number):
        with suppress(OSError):
            Spool(tmp_path, 10 * 4096).add(f"id{number}", 1000 + number, b"head", b"words")
            return f"id{number}"

    with ThreadPoolExecutor(8) as pool:
        added = list(filter(None, pool.map(add, range(30))))
    spool = Spool(tmp_path, 10 * 4096)
    assert (spool.totals().entries, spool.totals().bytes) == (10, 10 * 4096)
    assert [entry.id for entry in spool.survey()] == added
    with pytest.raises(OSError, match="spool_bytes"):
        spool.check()
    with spool.turn() as first, spool.turn() as second:
        assert (first, second) == (True, False)


def test_a_survey_mends_the_ledger_and_clears_what_a_killed_writer_left(tmp_path, monkeypatch):
    spool = Spool(tmp_path, 10**6)
    spool.add("a", 1000, b"head", b"words")
    (tmp_path / "ledger").write_bytes(b"torn")
    (tmp_path / "b.x1.tmp").write_text("words")
    spool.survey()
    assert (tmp_path / "b.x1.tmp").exists()
    monkeypatch.setattr("audit.spool._ABANDONED_SECONDS", -1)
    spool.survey()
    assert spool.totals() == Totals(entries=1, bytes=4096, oldest=1000)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.jsonl", "ledger"]


def test_an_id_is_never_a_path(tmp_path):
    spool = Spool(tmp_path / "spool", 10**6)
    spool.add("a", 1000, b"head", b"words")
    (tmp_path / "b.jsonl").write_text("head\nwords")
    assert not any(spool.erase(id) or spool.holds(id) for id in ("../b", "\0", "x" * 300))
    assert (tmp_path / "b.jsonl").read_text() == "head\nwords"
