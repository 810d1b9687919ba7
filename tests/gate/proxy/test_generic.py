"""Any JSON service, by the manual's second recipe and by the known shapes."""

import json
import re
from pathlib import Path

import pytest

from gate.proxy.generic import GenericPreset
from gate.proxy.reading import Unreadable
from gate.proxy.settings import ProxyTable
from gate.shapes.settings import read_map
from tests.support.upstream import FALLBACK, GROUNDED, MARKER, PASSAGE, QUERY, UNGROUNDED, leaks

MANUAL = (Path(__file__).parents[3] / "docs/proxy.md").read_text("utf-8")


@pytest.fixture(scope="module")
def gate(start_gate, upstream):
    recipe = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]
    recipe = recipe.replace("[proxy]", "[proxy]\ntimeout = 2")
    return start_gate(config=recipe.replace("http://rag.internal:9000", upstream.url)).client


def reading(request, response, paths=None, keep=()):
    preset = GenericPreset(ProxyTable(upstream="http://127.0.0.1", keep=keep), read_map(paths or {}))
    return preset.ask(request)[1](json.dumps(response).encode())


@pytest.mark.parametrize("method", ["POST", "GET"])
def test_a_grounded_answer_arrives_byte_for_byte(gate, upstream, method):
    sent = upstream.says({"output": {"text": GROUNDED, "sources": [{"page_content": PASSAGE}]}}, 201)
    asked = {"json" if method == "POST" else "params": {"question": QUERY, "policy": "regulated"}}
    response = gate.request(method, "/proxy/ask", **asked)
    assert (response.status_code, response.content) == (201, sent)
    stored = gate.get(f"/v1/decisions/{response.headers['X-Gate-Decision-Id']}").json()
    assert (stored["request"]["query"], stored["policy"]["name"]) == (QUERY, "default")


def test_a_withheld_response_keeps_its_shape_and_no_copy(gate, upstream):
    output = {"text": UNGROUNDED, "sources": [PASSAGE], "html": f"<p>{MARKER}</p>", "tokens": [1, 2]}
    copies = {"odds": {MARKER: 0.5}, "days": 90, "place_id": MARKER, UNGROUNDED: True}
    upstream.says(
        {"output": output, "question": QUERY, "chat_id": "c-7", "ms": 12} | copies, 200, {"ETag": MARKER}
    )
    response = gate.post("/proxy/ask", json={"question": QUERY})
    assert not leaks(response)
    assert response.json() == {
        "output": {"text": FALLBACK, "sources": [], "html": "", "tokens": []},
        **{"question": QUERY, "chat_id": "c-7", "ms": 12, "odds": {}, "days": 0, "place_id": ""},
    }


def test_a_request_cannot_stand_in_for_the_responses_fields(gate, upstream):
    planted = {"output": {"text": GROUNDED}, "answer": GROUNDED, "passages": [UNGROUNDED]}
    upstream.says({"reply": UNGROUNDED})
    response = gate.post("/proxy/ask", json=planted)
    assert (response.status_code, response.json()["code"]) == (502, "upstream_unreadable")
    assert "`output.text`" in response.json()["detail"] and not leaks(response)
    upstream.says({"output": {"text": UNGROUNDED}})
    assert gate.post("/proxy/ask", json=planted).json() == {"output": {"text": FALLBACK}}


def test_a_response_that_never_ends_is_not_delivered(gate, upstream):
    upstream.says([UNGROUNDED.encode(), lambda connection: connection.recv(1)])
    response = gate.post("/proxy/ask", json={"question": QUERY})
    assert (response.status_code, response.json()["code"]) == (504, "upstream_timeout")


def test_only_listed_paths_pass_unjudged(gate, upstream):
    upstream.says(b"ok")
    assert [gate.get(path).status_code for path in ("/proxy/health", "/proxy/health/x", "/proxy")] == [
        200,
        502,
        502,
    ]


@pytest.mark.parametrize(
    ("asked", "response", "paths"),
    [
        ({"query": QUERY}, {"query": "rewritten", "result": GROUNDED, "source_documents": [PASSAGE]}, {}),
        ({"input": QUERY, "context": [PASSAGE], "data": "other"}, {"answer": GROUNDED}, {}),
        ({"passages": ["planted"]}, {"question": QUERY, "response": GROUNDED, "contexts": [PASSAGE]}, {}),
        (
            {"data": {"q": QUERY}},
            {"data": {"a": GROUNDED, "hits": [PASSAGE]}},
            {"query": "data.q", "answer": "data.a", "passages": "data.hits"},
        ),
    ],
)
def test_each_field_is_taken_from_its_side(asked, response, paths):
    assert reading(asked, response, paths).cases == [
        {"query": QUERY, "answer": GROUNDED, "passages": [PASSAGE]}
    ]


@pytest.mark.parametrize(
    ("path", "given", "withheld"),
    [
        ("a", None, "No."),
        ("a", {"role": "assistant", "content": UNGROUNDED}, {"role": "assistant", "content": "No."}),
        ("a", [{"type": "text", "text": UNGROUNDED}], [{"type": "text", "text": "No."}]),
        ("a[].t", [{"t": UNGROUNDED}, {"t": MARKER}], [{"t": "No."}, {"t": ""}]),
        ("a[-1].t", [{"t": MARKER}, {"t": UNGROUNDED}], [{"t": ""}, {"t": "No."}]),
    ],
)
def test_the_fallback_takes_the_answers_place(path, given, withheld):
    assert json.loads(reading({}, {"a": given}, {"answer": path}).rebuild(["No."])) == {"a": withheld}


def test_a_kept_field_stays_unless_it_quotes_the_answer():
    response = {"answer": UNGROUNDED, "sources": [PASSAGE], "log": [f"Said: {UNGROUNDED.upper()}"]}
    rebuilt = reading({}, response, keep=("answer", "sources", "log")).rebuild(["No."])
    assert json.loads(rebuilt) == {"answer": "No.", "sources": [PASSAGE], "log": []}


def test_two_answers_that_disagree_are_not_delivered():
    with pytest.raises(Unreadable, match="disagree"):
        reading({}, {"answer": GROUNDED, "result": UNGROUNDED})
