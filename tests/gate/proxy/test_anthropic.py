"""The real `anthropic` SDK, through a gate with tokens."""

import json

import anthropic
import pytest

from gate.proxy.anthropic import AnthropicPreset
from gate.proxy.settings import ProxyTable
from tests.support.access import ENV, TOKENS
from tests.support.upstream import (
    FALLBACK,
    GROUNDED,
    MARKER,
    PASSAGE,
    QUERY,
    UNGROUNDED,
    event,
    leaks,
    message,
    message_events,
)

USER = {"role": "user", "content": QUERY}
ASKED = {"model": "m", "max_tokens": 50, "system": PASSAGE, "messages": [USER]}
TOOL = {"type": "tool_use", "id": "toolu_1", "name": "search", "input": {"q": "refund window"}}
THINKING = {"type": "thinking", "thinking": UNGROUNDED, "signature": "c2ln"}
CITATION = {"type": "char_location", "document_index": 0, "start_char_index": 0, "end_char_index": 9}
DOCUMENT = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": PASSAGE}}
FOUND = {
    "type": "search_result",
    "source": "faq",
    "title": "t",
    "content": [{"type": "text", "text": PASSAGE}],
}
RUN = {"type": "server_tool_use", "id": "srv_1", "name": "code_execution", "input": {}}
PRINTED = {"type": "code_execution_tool_result", "tool_use_id": "srv_1", "content": {"stdout": UNGROUNDED}}
both_ways = pytest.mark.parametrize("stream", [False, True])


def cited(text, quoted):
    return {"type": "text", "text": text, "citations": [CITATION | {"cited_text": quoted}]}


def result(content, **extra):
    return {"type": "tool_result", "tool_use_id": "toolu_1", "content": content} | extra


@pytest.fixture(scope="module")
def client(start_gate, upstream):
    server = start_gate(ENV, f'[proxy]\nupstream = "{upstream.url}/v1/"\npreset = "anthropic"')
    token = {"X-Gate-Token": TOKENS["admin"]}
    url = f"{server.url}/proxy"
    with anthropic.Anthropic(base_url=url, api_key="dummy-key", default_headers=token, max_retries=0) as made:
        yield made


@pytest.fixture
def chat(client, upstream):
    """Scripts a reply. Gives its bytes, the raw response, and the message as the SDK puts it together."""

    def run(stream, *blocks, asked=ASKED, **extra):
        if stream:
            sent = upstream.streams(message_events(*blocks, **extra))
            with client.messages.stream(**asked) as events:
                final = events.get_final_message()
        else:
            sent = upstream.says(message(*blocks, **extra))
            final = client.messages.create(**asked)
        raw = client.messages.with_raw_response.create(**asked, stream=stream).http_response
        raw.read()
        return sent, raw, final

    return run


@both_ways
def test_a_grounded_answer_arrives_byte_for_byte(chat, upstream, stream):
    sent, raw, final = chat(stream, "Refunds are accepted ", cited("within 14 days.", PASSAGE))
    assert (raw.content, raw.headers["X-Gate-Decision"]) == (sent, "release")
    assert "".join(block.text for block in final.content) == GROUNDED
    seen = upstream.seen[0]
    assert (seen.path, seen.headers["Authorization"], seen.headers["X-Gate-Token"]) == (
        "/v1/messages",
        "Bearer dummy-key",
        None,
    )


@both_ways
def test_no_copy_of_an_ungrounded_answer_leaves(chat, stream):
    _, raw, final = chat(stream, THINKING, GROUNDED, RUN, PRINTED, cited(UNGROUNDED, MARKER), copy=MARKER)
    assert not leaks(raw) and raw.headers["X-Gate-Decision"] != "release"
    assert [block.text for block in final.content] == [FALLBACK]
    assert (final.stop_reason, final.usage.input_tokens, final.usage.output_tokens) == ("end_turn", 9, 4)


@both_ways
@pytest.mark.parametrize(
    "blocks",
    [
        [THINKING],
        [{"type": "redacted_thinking", "data": MARKER}],
        [RUN, PRINTED],
        [{"type": "new", "a": MARKER}],
    ],
)
def test_other_blocks_are_removed_from_a_released_answer(chat, stream, blocks):
    _, raw, final = chat(stream, *blocks, cited(GROUNDED, PASSAGE))
    assert not leaks(raw) and raw.headers["X-Gate-Decision"] == "release"
    assert [(block.text, block.citations[0].cited_text) for block in final.content] == [(GROUNDED, PASSAGE)]


@both_ways
def test_a_pure_tool_call_passes_with_its_wordless_thinking(chat, stream):
    sent, raw, _ = chat(stream, THINKING | {"thinking": ""}, TOOL)
    assert raw.content == sent and "X-Gate-Decision" not in raw.headers


@both_ways
@pytest.mark.parametrize("beside", [UNGROUNDED, THINKING])
def test_a_tool_call_outlives_the_text_beside_it(chat, stream, beside):
    _, raw, final = chat(stream, beside, TOOL)
    assert not leaks(raw) and final.stop_reason == "tool_use"
    assert [block.model_dump(include=set(TOOL)) for block in final.content] == [TOOL]


@pytest.mark.parametrize(
    ("prefill", "said", "shown"),
    [
        ("Refunds are accepted", " within 14 days.", " within 14 days."),
        (UNGROUNDED, f" {GROUNDED}", FALLBACK),
    ],
)
def test_a_prefill_is_judged_with_its_continuation(chat, prefill, said, shown):
    asked = ASKED | {"messages": [USER, {"role": "assistant", "content": prefill}]}
    assert chat(False, said, asked=asked)[2].content[0].text == shown


EVENTS = message_events(GROUNDED)
DELTA = {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": MARKER}}
UNREADABLE = {
    "cut": EVENTS[:-1],
    "error": [*EVENTS[:-1], event({"type": "error", "error": {"message": MARKER}}, "error"), EVENTS[-1]],
    "unknown event": [*EVENTS[:-1], event({"type": "aside", "text": MARKER}, "aside"), EVENTS[-1]],
    "unknown delta": [*EVENTS[:3], event(DELTA | {"delta": {"type": "new", "a": MARKER}}), *EVENTS[3:]],
    "delta of a closed block": [*EVENTS[:-1], event(DELTA, DELTA["type"]), EVENTS[-1]],
    "misnamed event": [*EVENTS[:3], event(DELTA | {"type": "ping"}, DELTA["type"]), *EVENTS[3:]],
    "two messages": EVENTS + message_events(UNGROUNDED),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_stream_that_cannot_be_read_is_an_error_of_the_sdks(client, upstream, name):
    upstream.streams(UNREADABLE[name])
    with pytest.raises(anthropic.InternalServerError) as caught:
        client.messages.create(**ASKED, stream=True)
    assert (caught.value.status_code, caught.value.body["error"]["type"]) == (502, "api_error")
    assert not leaks(caught.value.response)


def test_tokens_are_counted_and_batches_refused(client, upstream):
    upstream.says({"input_tokens": 7})
    assert client.messages.count_tokens(model="m", messages=[USER]).input_tokens == 7
    with pytest.raises(anthropic.PermissionDeniedError):
        client.messages.batches.retrieve("batch_1")
    assert len(upstream.seen) == 1


def test_a_missing_token_is_an_error_that_names_its_header(client):
    with pytest.raises(anthropic.AuthenticationError, match="X-Gate-Token") as caught:
        client.messages.create(**ASKED, extra_headers={"X-Gate-Token": anthropic.omit})
    assert caught.value.body["error"]["type"] == "authentication_error"


FETCHED = {"type": "web_fetch_tool_result", "tool_use_id": "srv_1", "content": {"content": DOCUMENT}}


@pytest.mark.parametrize(
    ("given", "answered", "settings", "counts"),
    [
        ([result(PASSAGE)], [], {}, True),
        ([result([{"type": "text", "text": PASSAGE}])], [], {}, True),
        ([result([FOUND])], [], {}, True),
        ([result(f"Be kind. <d>{PASSAGE}</d> <d>Open")], [], {"delimiters": ("<d>", "</d>")}, True),
        ([result(PASSAGE)], [], {"delimiters": ("<d>", "</d>")}, False),
        ([result(PASSAGE, is_error=True)], [], {}, False),
        ([{"type": "text", "text": f"<d>{PASSAGE}</d>"}], [], {"delimiters": ("<d>", "</d>")}, False),
        ([DOCUMENT, FOUND], [FETCHED], {}, False),
        ([DOCUMENT], [], {"user_documents": True}, True),
        ([FOUND], [], {"user_documents": True}, True),
        ([], [FETCHED], {"user_documents": True}, True),
        ([], [result(PASSAGE, type="mcp_tool_result")], {}, True),
        ([], [RUN, PRINTED], {"user_documents": True}, False),
    ],
)
def test_evidence_is_only_what_an_end_user_cannot_supply(given, answered, settings, counts):
    preset = AnthropicPreset(ProxyTable(upstream="http://127.0.0.1", preset="anthropic", **settings))
    _, read = preset.ask({"messages": [USER, {"role": "user", "content": given}]})
    (case,) = read(json.dumps(message(*answered, GROUNDED)).encode()).cases
    assert [passage["text"] for passage in case["passages"]] == ([PASSAGE] if counts else [])
