"""`gate export --all` and `gate import`.

`archive_format_1.jsonl` is the export of `fill` by the first release. It is never made again: every later
version must import it. What it keeps for a century is checked. Its leases and outage mark have run out.
"""

import asyncio
import gzip
import io
import json
import re
import stat
import uuid
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import pytest
from litestar.testing import TestClient
from structlog.testing import capture_logs

from audit.sample import Sample
from gate.http.app import create_app
from gate.settings import load_settings
from gate.shadow.desk import build_queue
from gate.wiring import open_store, store_url
from tests.support.receiver import SECRET, Receiver
from tests.support.requests import ESCALATED, RELEASED
from tests.support.samples import command  # noqa: F401
from tests.support.servers import wait_for

FIXTURE = Path(__file__).with_name("archive_format_1.jsonl")
CENTURY = {
    **dict.fromkeys(("record_retention_days", "text_retention_days"), 36500),
    **dict.fromkeys(("idempotency_hours", "review_expiry_hours"), 24 * 36500),
}
RETRY = {"json": RELEASED | {"id": "good"}, "headers": {"Idempotency-Key": "once"}}
SHADOW = {"json": RELEASED | {"query": "Wie lange? 退款 \0"}, "headers": {"Idempotency-Key": "once"}}


@pytest.fixture
def run(command):  # noqa: F811
    return command


@pytest.fixture
def use_store(redis_server, tmp_path, monkeypatch):
    """Points commands and gates at a new store, and gives its prefix."""

    def use(prefix=None, url=redis_server.url):
        prefix = prefix or f"{uuid.uuid4().hex}[*]:"
        given = {"REDIS_URL": url, "REDIS_PREFIX": prefix, "DATA_DIR": str(tmp_path / "data")}
        for name, value in given.items():
            monkeypatch.setenv(f"GATE_{name}", value)
        return prefix

    return use


@contextmanager
def serving(receiver=None, **changes):
    hook = {"webhook_url": receiver.url, "webhook_secret": SECRET} if receiver else {}
    settings = load_settings(sample_rate=1, shadow_in_serve=False, **hook).model_copy(
        update=CENTURY | changes
    )
    with (
        capture_logs(),
        store_url(settings) as url,
        TestClient(create_app(settings, url), "http://127.0.0.1") as client,
    ):
        yield client


def in_store(work):
    async def opened():
        async with open_store(load_settings().model_copy(update=CENTURY)) as store:
            return await work(store)

    return asyncio.run(opened())


def post(gate, path, **body):
    return gate.post(f"/v1/{path}", json=body).raise_for_status().json()


def fill(run):
    """Every kind of key, made by the gate itself."""
    with Receiver([500] * 99) as refusing:
        with serving(refusing) as gate:
            good = gate.post("/v1/gate", **RETRY).json()["id"]
            edited, _, erased = (
                post(gate, "gate", **ESCALATED, id=id)["id"] for id in ("edited", "open", "erased")
            )
            for id, grounded in ((good, False), (good, True), (edited, False)):
                post(gate, f"decisions/{id}/label", grounded=grounded, reviewer="first", note=f"{grounded}!")
            post(gate, f"decisions/{good}/feedback", signal="helpful", passage_id="policy-4", comment="Danke")
            lease = post(gate, f"reviews/{edited}/claim", reviewer="second")["lease"]
            post(
                gate, f"reviews/{edited}/resolve", lease=lease, action="edit", output="14 days.", note="Fixed"
            )
            gate.delete(f"/v1/decisions/{erased}/text").raise_for_status()
            _, dropped = (post(gate, "shadow", **RELEASED)["id"] for _ in range(2))
            gate.delete(f"/v1/decisions/{dropped}/text").raise_for_status()
            gate.post("/v1/shadow", **SHADOW).raise_for_status()
            wait_for(refusing.events)
        with serving(refusing, deadline=1e-9) as gate:
            skipped = post(gate, "gate", **RELEASED, id="unchecked")["id"]
    assert run("calibrate", "--target", 0.9, "--confidence", 0.5).status == 0
    rows = [RELEASED | {"grounded": True, "generator": {"prompt_version": "v7"}}]
    assert run("eval", rows, "--record").status == 0

    async def the_rest(store):
        queue, sample = build_queue(load_settings(), store), Sample(store)
        await queue.set_aside(await queue.take("worker", timedelta(hours=1), timedelta()))
        await sample.skip(skipped)
        await sample.next_unlabelled("first")

    in_store(the_rest)


def read_everything(run):
    with Receiver() as receiver, serving(receiver) as gate:

        def get(path):
            return gate.get(f"/v1/{path}").raise_for_status().json()

        def names(path):
            return [name for item in get(path)["items"] for name, id in ids.items() if id == item["id"]]

        ids = {item["request_id"]: item["id"] for item in get("decisions")["items"]}
        assert list(ids) == ["unchecked", "erased", "open", "edited", "good"]
        good, edited, erased = (get(f"decisions/{ids[name]}") for name in ("good", "edited", "erased"))
        assert (good["output"], good["label"]["note"]) == (RELEASED["answer"], "True!")
        assert edited["claims"][0]["evidence"][0]["text"] == RELEASED["answer"]
        assert (erased["decision"], erased["text_available"]) == ("escalate", False)
        assert [one["note"] for one in get(f"decisions/{good['id']}/label")["items"]] == ["False!", "True!"]
        [feedback] = get(f"decisions/{good['id']}/feedback")["items"]
        assert (feedback["passage_id"], feedback["comment"]) == ("policy-4", "Danke")
        assert names("labels") == ["edited", "good"]
        assert names("decisions?decision=release&sampled=true") == ["good"]
        assert (names("reviews"), names("reviews?status=edited")) == (
            ["open", "erased", "unchecked"],
            ["edited"],
        )
        assert (edited["review"]["output"], edited["review"]["note"]) == ("14 days.", "Fixed")
        stats = get("stats")
        assert (stats["false_release"]["labelled"], stats["false_release"]["bad"]) == (1, 0)
        assert stats["certificates"][0]["certificate"]["target"] == 0.9
        assert gate.post("/v1/gate", **RETRY).json()["id"] == good["id"]
        queued = gate.post("/v1/shadow", **SHADOW).json()["id"]
        assert gate.get(f"/v1/decisions/{queued}").json()["code"] == "still_queued"
        assert gate.get("/console").status_code == 200
        assert get(f"decisions/{post(gate, 'gate', **RELEASED)['id']}")["query_hash"] == good["query_hash"]
        assert wait_for(lambda: receiver.events("review.resolved", edited["id"]))
    assert len(run("set-aside", "--json").out.splitlines()) == 1
    assert [one.prompt_version for one in in_store(lambda store: store.evaluations())] == ["v7"]
    assert ids["open"] in run("export", "--json").out


def contents():
    """Every key with its expiry, but for what an import rightly makes afresh."""

    async def read(store):
        redis, found = store.redis, {}
        for key in await redis.keys():
            name = key.removeprefix(store.keys.prefix)
            if name == key or name in ("reviews:tally", "sample:waiting"):
                continue
            kind = await redis.type(key)
            if kind == "hash":
                value = {field: one for field, one in (await redis.hgetall(key)).items() if field != "entry"}
            elif kind == "stream":
                value = [fields for _, fields in await redis.xrange(key)]
            elif kind == "zset":
                value = await redis.zrange(key, 0, -1, withscores=True)
            else:
                value = await (redis.get(key) if kind == "string" else redis.lrange(key, 0, -1))
            renewed = name.startswith(("scores:", "shadow:set-aside"))
            found[name] = value, renewed or await redis.pexpiretime(key)
        return found

    return in_store(read)


def test_a_store_moves_whole_from_the_embedded_server_to_redis_and_back(run, use_store, tmp_path):
    use_store("gate:", url="")
    with store_url(load_settings()):
        fill(run)
        original = contents()
        in_store(lambda store: store.redis.config_set("maxmemory", 1))
        assert run("export", "--all", "-o", "one.jsonl").status == 0
        assert "Run it again" in run("import", "one.jsonl").err
        in_store(lambda store: store.redis.config_set("maxmemory", 0))
        use_store()
        assert run("import", "one.jsonl", "--json").json["added"] == 5
        assert contents() == original
        assert run("import", "one.jsonl", "--json").json["present"] == 5
        assert contents() == original
        assert run("export", "--all", "-o", "two.gz").status == 0
        use_store("gate:moved:", url="")
        assert run("import", "two.gz").err == ""
        assert contents() == original
        read_everything(run)
        use_store("gate:", url="")
        assert "Decisions: 5." in run("export", "--all").err
    assert stat.S_IMODE((tmp_path / "one.jsonl").stat().st_mode) == 0o600
    assert "Will not replace" in run("export", "--all", "-o", "one.jsonl").err


def test_format_1_still_opens(run, use_store):
    use_store()
    assert run("import", FIXTURE, "--json").json["added"] == 5
    assert [value for name, (value, _) in contents().items() if name.startswith("tries:")]
    read_everything(run)


def test_an_import_keeps_newer_labels_and_brings_no_erased_text_back(run, use_store):
    lines = [json.loads(line) for line in FIXTURE.read_text().splitlines()]
    records = [json.loads(line["record"]["record"]) for line in lines if line["kind"] == "decision"]
    ids = {record["request_id"]: record["id"] for record in records}
    use_store()
    with serving() as gate:
        own = post(gate, "gate", **RELEASED)["id"]
        assert gate.delete(f"/v1/decisions/{ids['edited']}/text").status_code == 404
        assert "another hash key" in run("import", FIXTURE).err
        gate.delete(f"/v1/decisions/{ids['good']}/text").raise_for_status()
        post(gate, f"decisions/{ids['good']}/label", grounded=False, reviewer="later")
        again = run("import", FIXTURE, "--json")
        assert (again.json["present"], again.json["different"]) == (4, 1)
        assert "The store's are kept" in again.err
        assert gate.get("/v1/stats").json()["false_release"]["bad"] == 1
        assert gate.get(f"/v1/decisions/{own}").json()["text_available"]
    assert not re.search("Danke|Fixed|True!", str(contents()))


def test_an_erasure_in_the_source_reaches_a_store_that_imported_earlier(run, use_store):
    target = use_store()
    run("import", FIXTURE)
    use_store()
    run("import", FIXTURE)
    [id] = [name[5:] for name, held in contents().items() if "Danke" in str(held)]
    in_store(lambda store: store.erase_text(id))
    run("export", "--all", "-o", "later.jsonl")
    use_store(target)
    assert "Danke" in str(contents())
    run("import", "later.jsonl")
    assert "Danke" not in str(contents())


def test_what_expired_in_the_file_is_not_imported(run, use_store, monkeypatch):
    use_store()
    monkeypatch.setattr("audit.archive_import._past", lambda expiry: expiry is not None)
    done = run("import", FIXTURE, "--json").json
    assert (done["added"], done["expired"]) == (3, 2)
    assert "Refunds" not in str(contents())


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda whole: whole[: whole.rindex(b'{"kind":"end"')], "cut short"),
        (lambda whole: whole[: len(whole) // 2], "cut short"),
        (lambda whole: gzip.compress(whole)[:-9], "cut short"),
        (lambda whole: whole.replace(b"Danke", b"Merci"), "checksum"),
        (lambda whole: whole.replace(b'"name":"certificates"', b'"name":"session:x"'), "is damaged"),
        (lambda whole: whole.replace(b'"format":1', b'"format":2', 1), "later version"),
        (lambda whole: whole + whole, "after its end"),
        (lambda _: b"id,grounded\n", "not written by"),
        (lambda _: b"", "cut short"),
    ],
)
def test_a_faulty_file_changes_nothing(run, use_store, monkeypatch, spoil, why):
    use_store()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(spoil(FIXTURE.read_bytes()))))
    done = run("import", "-")
    assert (done.status, why in done.err, contents()) == (2, True, {})
