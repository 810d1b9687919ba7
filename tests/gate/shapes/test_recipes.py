"""Runs the code of docs/recipes.md. The libraries' objects are stand-ins that give the real ones' output."""

import json
import re
import shlex
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from rules.policy import BUILT_IN_POLICIES
from tests.support.requests import ESCALATED, RELEASED
from tests.support.servers import free_port

PAGE = Path(__file__).parents[3] / "docs" / "recipes.md"
WITHHELD = BUILT_IN_POLICIES["default"].fallback


def blocks(heading, language):
    section = PAGE.read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL)


def shown(url, heading, timeout=35, **names):
    """The `text` that a recipe ends with, and the page's own fallback."""
    client = blocks("From Python", "python")[0]
    exec(client.replace("http://127.0.0.1:8000", url).replace("timeout=35", f"timeout={timeout}"), names)
    with names["gate"]:
        exec(blocks(heading, "python")[-1], names)
    return names["text"], names["FALLBACK"]


def from_python(url, request, timeout=35):
    return shown(url, "From Python", timeout, question=request["query"], **request)


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def test_httpx_shows_what_the_gate_says(gate_server):
    assert from_python(gate_server.url, RELEASED)[0] == RELEASED["answer"]
    assert from_python(gate_server.url, ESCALATED)[0] == WITHHELD


def test_an_unreachable_or_silent_gate_is_no_release():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for port in (free_port(), silent.getsockname()[1]):
            text, fallback = from_python(f"http://127.0.0.1:{port}", RELEASED, timeout=0.1)
            assert text == fallback


@pytest.mark.parametrize(
    ("status", "body"),
    [(503, b'{"output": "A"}'), (302, b'{"output": "A"}'), (200, b"<html>"), (200, b"{}"), (200, b"[]")],
)
def test_a_reply_that_is_no_decision_is_no_release(status, body):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        text, fallback = from_python(f"http://127.0.0.1:{server.server_port}", RELEASED)
    assert text == fallback


def serialising(record):
    return SimpleNamespace(to_dict=lambda: record, model_dump=lambda mode: record)


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        ("LangChain", "langchain dumpd"),
        ("LlamaIndex", "llamaindex to_dict"),
        ("Haystack", "haystack to_dict"),
        ("RAGAS and DeepEval", "ragas model_dump"),
        ("RAGAS and DeepEval", "deepeval model_dump"),
    ],
)
@pytest.mark.parametrize("grounded", [True, False])
def test_a_library_recipe_shows_only_a_grounded_answer(
    gate_server, records, monkeypatch, heading, name, grounded
):
    text = json.dumps(records[name])
    record = json.loads(text.replace(" Shipping is free on Mondays.", "") if grounded else text)
    monkeypatch.setitem(sys.modules, "langchain_core.load", SimpleNamespace(dumpd=lambda one: one.to_dict()))
    nodes = [serialising(node) for node in record.get("source_nodes", ())]
    names = dict.fromkeys(("result", "answer", "sample"), serialising(record)) | {
        "question": RELEASED["query"],
        "response": SimpleNamespace(response=record.get("response"), source_nodes=nodes),
    }
    assert shown(gate_server.url, heading, **names)[0] == (RELEASED["answer"] if grounded else WITHHELD)


def command(heading):
    return shlex.split(blocks(heading, "sh")[0].replace("\\\n", " "))[1:]


def test_a_saved_dataset_is_checked(run, records):
    Path("dataset.jsonl").write_text(json.dumps(records["ragas to_dict"]))
    assert run(*command("RAGAS and DeepEval"), "--json").json["supported_claims_count"] == 1


def test_logs_are_checked_by_a_map(run):
    Path("logs.jsonl").write_text(blocks("Yesterday's logs", "json")[0])
    check, *arguments = command("Yesterday's logs")
    done = run(check, *arguments, "--json")
    assert (done.status, done.json["request_id"], done.json["ignored_fields"]) == (1, "t-1", [])
    assert done.json["claims"][0]["evidence"][0]["passage_id"] == "policy-4"
    for other in ("diagnose", "report"):
        assert run(other, *arguments, "--json").err == ""
