"""What crosses the proxy, its limits, and shadow mode. One caller is enforced, and one shadowed."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

from gate.errors import SetupError
from gate.http.app import create_app
from gate.settings import load_settings
from tests.support import wire
from tests.support.access import CONFIG, ENV, TOKENS, bearer
from tests.support.servers import GateServer, RedisServer, wait_for
from tests.support.upstream import (
    GROUNDED,
    PASSAGE,
    QUERY,
    SSE,
    UNGROUNDED,
    Upstream,
    chunks,
    completion,
    leaks,
)

CHAT = "/proxy/v1/chat/completions"
ASKED = {"messages": [{"role": "system", "content": PASSAGE}, {"role": "user", "content": QUERY}]}
ENFORCED, SHADOWED = ({"X-Gate-Token": TOKENS[name]} for name in ("shop", "clinic"))
KEY = "dummy-upstream-key-0123456789"
LIMITS = {
    "GATE_SPOOL_BYTES": 0,
    "GATE_MAX_IN_FLIGHT": 2,
    "GATE_MAX_BODY_BYTES": 9000,
    "GATE_MAX_IN_FLIGHT_BYTES": 50_000,
}


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as own:
        yield own


@pytest.fixture(scope="module")
def server(tmp_path_factory, redis, upstream):
    table = f'upstream = "{upstream.url}/base"\npreset = "openai"\nmax_response_bytes = 200000'
    config = f'{CONFIG}\n[policies.regulated]\nmode = "shadow"\n[proxy]\n{table}'
    with GateServer(
        tmp_path_factory.mktemp("gate"), ENV | LIMITS | {"GATE_REDIS_URL": redis.url}, config
    ) as gate:
        gate.client.headers.update(bearer("admin"))
        yield gate


@pytest.fixture(scope="module")
def client(server):
    with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as made:
        yield made


@contextmanager
def counted(server, outcome):
    def count():
        return server.metric("gate_proxy_requests_total", outcome=outcome)

    before = count()
    yield
    assert wait_for(lambda: count() - before) == 1


def test_the_upstream_gets_the_request_and_its_key_and_nothing_of_the_gates(server, client, upstream, redis):
    upstream.says(completion(GROUNDED), headers={"Set-Cookie": "lb=1", "Connection": "X-Hop", "X-Hop": "1"})
    dropped = {"X-Api-Key": TOKENS["shop"], "Connection": "X-Hop", "X-Hop": "1", "Range": "bytes=0-9"}
    headers = ENFORCED | dropped | {"Authorization": f"Bearer {KEY}", "Cookie": "gate_session=s; mine=1"}
    body = json.dumps(ASKED, indent=3).encode()
    with counted(server, "released"):
        response = client.post(f"{CHAT}?key={KEY}&a=%2F+b", content=body, headers=headers)
    client.cookies.clear()
    assert (response.headers["Set-Cookie"], response.headers.get("X-Hop")) == ("lb=1", None)
    client.post(CHAT, json=ASKED, headers=bearer("shop"))
    first, second = upstream.seen
    assert (first.path, first.body) == (f"/base/v1/chat/completions?key={KEY}&a=%2F+b", body)
    assert (first.headers["Authorization"], first.headers["Cookie"]) == (f"Bearer {KEY}", "mine=1")
    assert [first.headers[name] for name in ("X-Gate-Token", "X-Api-Key", "X-Hop", "Range")] == [None] * 4
    assert (second.headers["Authorization"], second.headers["Cookie"]) == (None, None)
    assert KEY not in server.logs() + redis.dump("")


@pytest.mark.parametrize(
    "path",
    [
        "/proxy/../chat/completions",
        "/proxy/%2e%2e/chat/completions",
        "/proxy/%252e%252e/chat/completions",
        "/proxy/..;/chat/completions",
        "/proxy/a%2f..%2f../chat/completions",
        "/proxy/a\\..\\../chat/completions",
        "/proxy//127.0.0.1/chat/completions",
        "/proxy/v1/responses%3f/chat/completions",
        "/%70roxy/v1/chat/completions",
    ],
)
def test_no_path_leaves_the_upstreams_base(server, upstream, path):
    upstream.says(completion(GROUNDED))
    with wire.connect(server, wire.head(path, x_gate_token=TOKENS["clinic"], content_length=0)) as raw:
        assert (wire.reply(raw).status, upstream.seen) == (400, [])


def test_a_redirect_is_neither_followed_nor_handed_to_the_client(client, upstream):
    with Upstream() as elsewhere:
        upstream.says(b"", 307, {"Location": elsewhere.url})
        response = client.post(CHAT, json=ASKED, headers=ENFORCED, follow_redirects=True)
        assert (response.status_code, elsewhere.seen) == (502, [])


@pytest.mark.parametrize(
    ("body", "headers", "code"),
    [
        (completion(UNGROUNDED, padding="x" * 200_000), {}, "upstream_unreadable"),
        (completion(UNGROUNDED), {"Content-Length": "9999"}, "upstream_unreachable"),
    ],
)
def test_a_response_that_is_too_large_or_cut_is_not_delivered(client, upstream, body, headers, code):
    upstream.says(body, headers=headers)
    response = client.post(CHAT, json=ASKED, headers=ENFORCED)
    assert response.json()["error"]["code"] == code and not leaks(response)


def test_a_client_that_hangs_up_ends_the_upstreams_request(server, upstream):
    ended = []
    upstream.says([lambda connection: ended.append(connection.recv(1))])
    body = json.dumps(ASKED).encode()
    with counted(server, "abandoned"):
        head = wire.head(CHAT, x_gate_token=TOKENS["shop"], content_length=len(body))
        with wire.connect(server, head + body):
            wait_for(lambda: upstream.seen)
    assert wait_for(lambda: ended) == [b""]


def test_requests_that_wait_for_the_upstream_hold_their_places(client, upstream):
    go = threading.Event()
    upstream.says([lambda _: go.wait(60), json.dumps(completion(GROUNDED)).encode()])
    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(client.post, CHAT, json=ASKED, headers=ENFORCED) for _ in range(2)]
        wait_for(lambda: len(upstream.seen) == 2)
        shed = client.post(CHAT, json=ASKED, headers=ENFORCED)
        go.set()
    assert (shed.status_code, shed.json()["error"]["code"], shed.headers["Retry-After"]) == (
        503,
        "overloaded",
        "1",
    )
    assert [one.result().status_code for one in waiting] == [200, 200]


def test_buffered_responses_count_toward_the_bytes_in_flight(client, upstream):
    large, go = json.dumps(completion(GROUNDED, padding="x" * 150_000)).encode(), threading.Event()
    upstream.says([large, lambda _: go.wait(60)])
    with ThreadPoolExecutor() as pool:
        both = [pool.submit(client.post, CHAT, json=ASKED, headers=ENFORCED) for _ in range(2)]
        wait_for(lambda: any(one.done() for one in both))
        go.set()
    assert sorted(one.result().status_code for one in both) == [200, 503]
    assert client.post(CHAT, json=ASKED, headers=ENFORCED).status_code == 200


def test_with_no_record_nothing_is_delivered_except_in_shadow_mode(server, client, upstream, redis):
    sent = upstream.says(completion(GROUNDED))
    redis.client.config_set("maxmemory", 1)
    try:
        refused = client.post(CHAT, json=ASKED, headers=ENFORCED)
        with counted(server, "unjudged"):
            assert client.post(CHAT, json=ASKED, headers=SHADOWED).content == sent
    finally:
        redis.client.config_set("maxmemory", 0)
    assert (refused.status_code, refused.json()["error"]["code"]) == (503, "store_unavailable")
    assert GROUNDED not in refused.text


def test_shadow_mode_streams_at_once_and_judges_afterwards(server, client, upstream):
    first, *rest = (one.encode() for one in chunks(UNGROUNDED))
    got_first = threading.Event()
    upstream.says([first, lambda _: got_first.wait(60), *rest], headers=SSE)
    with counted(server, "shadowed"), client.stream("POST", CHAT, json=ASKED, headers=SHADOWED) as response:
        parts = response.iter_bytes()
        assert next(parts) == first
        got_first.set()
        assert b"".join(parts) == b"".join(rest)
    place = f"/v1/decisions/{response.headers['X-Gate-Decision-Id']}"
    wait_for(lambda: server.client.get(place).is_success)
    stored = server.client.get(place).json()
    assert (stored["decision"], stored["policy"]["mode"]) == ("escalate", "shadow")
    assert stored["request"]["answer"] == UNGROUNDED


@pytest.mark.parametrize(
    ("path", "asked", "said"),
    [
        (CHAT, ASKED, b"<html>"),
        (CHAT, ASKED, completion(UNGROUNDED, padding="x" * 200_000)),
        (CHAT, {"messages": 1}, completion(UNGROUNDED)),
        (CHAT, ASKED | {"image": "x" * 500_000}, completion(UNGROUNDED)),
        ("/proxy/v1/responses", {}, {"output": UNGROUNDED}),
    ],
    ids=["html", "large response", "bad request", "large request", "other path"],
)
def test_shadow_mode_passes_what_it_cannot_judge(server, client, upstream, path, asked, said):
    sent = upstream.says(said)
    with counted(server, "unjudged"):
        assert client.post(path, json=asked, headers=SHADOWED).content == sent
    assert json.loads(upstream.seen[0].body) == asked


def test_an_upstreams_page_cannot_run_scripts_beside_the_console(client, upstream):
    sent = upstream.says(b"<html>Not found", 404, {"Content-Type": "text/html"})
    response = client.post(CHAT, json=ASKED, headers=ENFORCED)
    assert (response.content, response.headers["Content-Security-Policy"]) == (sent, "sandbox")


def test_a_relayed_response_that_is_cut_does_not_look_whole(client, upstream):
    upstream.says(b"5\r\ndata:\r\n", headers={"Transfer-Encoding": "chunked"})
    with pytest.raises(httpx.RemoteProtocolError):
        client.post(CHAT, json=ASKED, headers=SHADOWED)


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ('upstream = "127.0.0.1:9"', "http or https URL"),
        ('upstream = "http://me:secret@127.0.0.1"', "no password"),
        ('upstream = "http://127.0.0.1"\npolicy = "nope"', "default, regulated"),
        ('upstream = "http://127.0.0.1"\npresett = "openai"', "Did you mean `preset`"),
        ('upstream = "http://127.0.0.1"\nuser_documents = true', "needs the preset anthropic"),
    ],
)
def test_a_bad_table_stops_the_start(tmp_path, redis, table, complaint):
    (tmp_path / "gate.toml").write_text(f"[proxy]\n{table}")
    with pytest.raises(SetupError, match=complaint) as caught:
        create_app(load_settings(tmp_path / "gate.toml", data_dir=tmp_path), redis.url)
    assert "secret" not in str(caught.value)
