"""The real `openai` SDK, through a gate that has the manual's first recipe for its settings."""

import gzip
import json
import re
import runpy
from pathlib import Path

import openai
import pytest

from tests.support.upstream import (
    CALL,
    FALLBACK,
    GROUNDED,
    MARKER,
    PASSAGE,
    QUERY,
    SSE,
    UNGROUNDED,
    chunks,
    completion,
    event,
    leaks,
)

MANUAL = (Path(__file__).parents[3] / "docs/proxy.md").read_text("utf-8")
MESSAGES = [{"role": "system", "content": PASSAGE}, {"role": "user", "content": QUERY}]
TOKEN = {"token": MARKER, "logprob": -1, "bytes": None, "top_logprobs": []}
NOTE = {
    "type": "url_citation",
    "url_citation": {"title": UNGROUNDED, "url": "u", "start_index": 0, "end_index": 1},
}
both_ways = pytest.mark.parametrize("stream", [False, True])


@pytest.fixture(scope="module")
def server(start_gate, upstream):
    recipe = re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]
    return start_gate(config=recipe.replace("https://api.openai.com", upstream.url))


@pytest.fixture(scope="module")
def client(server):
    with openai.OpenAI(base_url=f"{server.url}/proxy/v1", api_key="dummy-key", max_retries=0) as made:
        yield made


@pytest.fixture
def chat(client, upstream):
    """Scripts a reply. Gives its bytes, the raw response, and the completion as the SDK puts it together."""

    def run(stream, *said, messages=MESSAGES, headers=None, **extra):
        asked = {"model": "m", "messages": messages}
        if stream:
            sent = upstream.streams(chunks(*said, **extra), headers)
            with client.chat.completions.stream(**asked) as events:
                final = events.get_final_completion()
        else:
            sent = upstream.says(completion(*said, **extra), headers=headers)
            final = client.chat.completions.create(**asked)
        raw = client.chat.completions.with_raw_response.create(**asked, stream=stream).http_response
        raw.read()
        return sent, raw, final

    return run


@pytest.mark.parametrize(("said", "printed"), [(GROUNDED, f"release {GROUNDED}"), (UNGROUNDED, FALLBACK)])
def test_the_recipe_runs_as_written(server, upstream, tmp_path, monkeypatch, capsys, said, printed):
    code = re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1]
    (tmp_path / "recipe.py").write_text(code.replace("http://127.0.0.1:8000", server.url))
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")
    upstream.says(completion(said))
    runpy.run_path(tmp_path / "recipe.py")
    assert capsys.readouterr().out.endswith(f"{printed}\n")
    assert upstream.seen[0].path == "/v1/chat/completions"
    assert upstream.seen[0].headers["Authorization"] == "Bearer dummy-key"


@both_ways
def test_a_grounded_answer_arrives_byte_for_byte_with_its_decision(server, chat, stream):
    logprobs = {"logprobs": {"content": [TOKEN | {"token": " days"}]}, "filter": {"hate": "safe"}}
    sent, raw, final = chat(stream, GROUNDED, choice=logprobs, headers={"ETag": '"1"'}, provider="Acme")
    assert (raw.content, final.choices[0].message.content) == (sent, GROUNDED)
    assert (raw.headers["X-Gate-Decision"], raw.headers["ETag"]) == ("release", '"1"')
    stored = server.client.get(f"/v1/decisions/{raw.headers['X-Gate-Decision-Id']}").json()
    assert (stored["request"]["query"], stored["generator"]["model"]) == (QUERY, "scripted")


@both_ways
def test_no_copy_of_an_ungrounded_answer_leaves(chat, stream):
    said = {"content": UNGROUNDED, "reasoning_content": UNGROUNDED, "annotations": [NOTE], MARKER: 1}
    said["audio"] = {"id": "a", "data": MARKER, "transcript": UNGROUNDED, "expires_at": 1}
    headers = {"ETag": MARKER, "X-Answer": MARKER, "X-Gate-Decision": "release", "X-Request-Id": "req_1"}
    _, raw, final = chat(
        stream, said, choice={"logprobs": {"content": [TOKEN]}}, headers=headers, copy=MARKER
    )
    assert not leaks(raw)
    assert raw.headers["X-Gate-Decision"] in ("hold", "escalate")
    assert (final.choices[0].message.content, final.choices[0].finish_reason) == (FALLBACK, "stop")
    assert (final.usage.total_tokens, final.id, raw.headers["X-Request-Id"]) == (13, "chatcmpl-1", "req_1")


@both_ways
@pytest.mark.parametrize(
    ("fields", "extra"),
    [
        ({"reasoning_content": UNGROUNDED}, {}),
        ({"draft": MARKER}, {}),
        ({"audio": {"id": "a", "data": MARKER, "expires_at": 1}}, {}),
        ({}, {"choice": {"text": MARKER}}),
        ({}, {"vendor": {"drafts": [UNGROUNDED]}}),
        ({}, {"vendor": {UNGROUNDED: 1}}),
    ],
)
def test_other_text_is_removed_from_a_released_answer(chat, stream, fields, extra):
    _, raw, final = chat(stream, {"content": GROUNDED} | fields, **extra)
    assert not leaks(raw)
    assert (raw.headers["X-Gate-Decision"], final.choices[0].message.content) == ("release", GROUNDED)


@both_ways
def test_each_choice_is_judged_with_its_refusal(chat, stream):
    _, raw, final = chat(stream, GROUNDED, UNGROUNDED, {"content": GROUNDED, "refusal": UNGROUNDED}, "")
    assert [choice.message.content for choice in final.choices] == [GROUNDED, FALLBACK, FALLBACK, FALLBACK]
    assert not leaks(raw) and raw.headers["X-Gate-Decision"] != "release"


@both_ways
def test_a_pure_tool_call_passes_with_no_decision(chat, stream):
    sent, raw, _ = chat(stream, {"content": None, "tool_calls": [CALL]})
    assert raw.content == sent and "X-Gate-Decision" not in raw.headers


@both_ways
@pytest.mark.parametrize("field", ["content", "reasoning"])
def test_tool_calls_outlive_the_text_beside_them(chat, stream, field):
    _, raw, final = chat(stream, {field: UNGROUNDED, "tool_calls": [CALL, CALL | {"id": "call_2"}]})
    choice = final.choices[0]
    calls = [(call.id, call.function.name, call.function.arguments) for call in choice.message.tool_calls]
    assert calls == [(id, "search", '{"q": "refund"}') for id in ("call_1", "call_2")]
    assert not leaks(raw) and (choice.finish_reason, choice.message.content) == ("tool_calls", None)


@both_ways
def test_a_tool_call_that_repeats_the_withheld_text_goes_with_it(chat, stream):
    call = CALL | {"function": {"name": "send", "arguments": json.dumps({"text": UNGROUNDED})}}
    _, raw, final = chat(stream, {"content": UNGROUNDED, "tool_calls": [call]})
    assert not leaks(raw) and final.choices[0].message.content == FALLBACK


@pytest.mark.parametrize(
    ("role", "shown"),
    [("developer", GROUNDED), ("tool", GROUNDED), ("user", FALLBACK), ("assistant", FALLBACK)],
)
def test_only_the_applications_messages_are_evidence(chat, role, shown):
    messages = [{"role": role, "content": [{"type": "text", "text": PASSAGE}]}, MESSAGES[1]]
    assert chat(False, GROUNDED, messages=messages)[2].choices[0].message.content == shown


def test_a_prefill_is_judged_with_its_continuation(chat):
    messages = [*MESSAGES, {"role": "assistant", "content": f"{UNGROUNDED} "}]
    assert chat(False, GROUNDED, messages=messages)[2].choices[0].message.content == FALLBACK


WHOLE = json.dumps(completion(UNGROUNDED)).encode()
EVENTS = chunks(UNGROUNDED)
UNREADABLE = {
    "html": (f"<html>{UNGROUNDED}</html>".encode(), {"Content-Type": "text/html"}),
    "empty": (b"", {}),
    "other shape": ({"output": UNGROUNDED}, {}),
    "no choices": (completion(note=UNGROUNDED), {}),
    "content as an object": (completion({"content": {"text": UNGROUNDED}}), {}),
    "a key twice": (WHOLE.replace(b'."}', f'.", "content": "{GROUNDED}"}}'.encode()), {}),
    "half a surrogate pair": (WHOLE.replace(b"90", b"\\ud83d"), {}),
    "answer past its limit": (completion(UNGROUNDED * 3000), {}),
    "unknown encoding": (WHOLE, {"Content-Encoding": "br"}),
    "cut gzip": (gzip.compress(WHOLE)[:-9], {"Content-Encoding": "gzip"}),
    "two gzips": (gzip.compress(WHOLE) * 2, {"Content-Encoding": "gzip"}),
    "inflates too far": (gzip.compress(WHOLE + b" " * 2**24), {"Content-Encoding": "gzip"}),
    "cut stream": ("".join(EVENTS[:-1]).encode(), SSE),
    "error event": ("".join([*EVENTS[:-1], event({"error": {"message": MARKER}}), EVENTS[-1]]).encode(), SSE),
    "unknown event": ("".join([event({"delta": MARKER}, "response.delta"), *EVENTS]).encode(), SSE),
    "event after the end": ("".join(chunks(GROUNDED) + EVENTS).encode(), SSE),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_200_that_cannot_be_read_is_an_error_of_the_sdks(client, upstream, name):
    body, headers = UNREADABLE[name]
    upstream.says(body, headers=headers)
    with pytest.raises(openai.InternalServerError) as caught:
        client.chat.completions.create(model="m", messages=MESSAGES, stream=headers is SSE)
    assert (caught.value.status_code, caught.value.code) == (502, "upstream_unreadable")
    assert not leaks(caught.value.response)


@pytest.mark.parametrize(("said", "shown"), [(GROUNDED, GROUNDED), (UNGROUNDED, FALLBACK)])
def test_gzip_is_read(client, upstream, said, shown):
    upstream.says(gzip.compress(json.dumps(completion(said)).encode()), headers={"Content-Encoding": "gzip"})
    assert client.chat.completions.create(model="m", messages=MESSAGES).choices[0].message.content == shown


def test_a_streams_comments_carry_no_text_out(client, upstream):
    upstream.streams([f": {UNGROUNDED}\r\n\r\n", *(one.replace("\n", "\r\n") for one in chunks(GROUNDED))])
    raw = client.chat.completions.with_raw_response.create(model="m", messages=MESSAGES, stream=True)
    assert not leaks(raw.http_response) and GROUNDED in raw.http_response.text


def test_the_upstreams_error_passes_through(client, upstream):
    sent = upstream.says({"error": {"message": "Slow down.", "code": "rate"}}, 429, {"Retry-After": "7"})
    with pytest.raises(openai.RateLimitError) as caught:
        client.chat.completions.create(model="m", messages=MESSAGES)
    assert (caught.value.response.content, caught.value.response.headers["Retry-After"]) == (sent, "7")


def test_harmless_paths_pass(client, upstream):
    upstream.says({"object": "list", "data": [{"id": "m", "embedding": [0.5], "index": 0}]})
    assert client.models.list().data[0].id == "m"
    assert client.embeddings.create(model="m", input="a", encoding_format="float").data[0].embedding == [0.5]


@pytest.mark.parametrize(
    "route",
    [
        "POST responses",
        "POST completions",
        "GET chat/completions",
        "GET chat/completions/chatcmpl-1",
        "POST chat/completions/chatcmpl-1",
        "POST batches",
        "GET files/file-1/content",
        "GET responses/models",
    ],
)
def test_no_other_path_is_a_way_round(server, upstream, route):
    upstream.says({"text": UNGROUNDED})
    method, path = route.split()
    response = server.client.request(method, f"/proxy/v1/{path}")
    assert (response.status_code, response.json()["error"]["code"], upstream.seen) == (403, "not_proxied", [])


def test_a_request_that_cannot_be_read_is_not_forwarded(client, upstream):
    upstream.says(completion(GROUNDED))
    with pytest.raises(openai.BadRequestError, match=r"messages\[0\]"):
        client.chat.completions.create(model="m", messages=["hello"])
    assert not upstream.seen
