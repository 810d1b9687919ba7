import io
import json
import logging

import pytest
import structlog

from gate.logs import configure_logs

MARKER = "quokkaberry"
WORDS = {
    "query": f"What is {MARKER}?",
    "answer": f"The {MARKER} is blue [{MARKER}9]. See https://{MARKER}.example/ for 12 more.",
    "passages": [
        {
            "id": MARKER,
            "text": f"The {MARKER} is red.",
            "source": MARKER,
            "metadata": {MARKER: MARKER},
            MARKER: 1,
        }
    ],
    "history": [{"role": MARKER, "content": MARKER}],
    "metadata": {MARKER: [MARKER]},
    MARKER: MARKER,
}
IDS = {"id": MARKER, "retrieval_set_id": MARKER, "generator": {"model": MARKER, "prompt_version": MARKER}}


@pytest.fixture(scope="module")
def server(start_gate):
    return start_gate()


def test_erasure_leaves_no_word_in_redis_and_keeps_the_record(server, redis_server):
    gate, prefix = server.client, server.env["GATE_REDIS_PREFIX"]
    for key in redis_server.client.keys(f"{prefix}*"):
        redis_server.client.delete(key)
    decision = gate.post("/v1/gate", json=WORDS, headers={"Idempotency-Key": MARKER}).json()
    path = f"/v1/decisions/{decision['id']}"
    assert gate.get(path).json()["request"]["query"] == WORDS["query"]
    assert MARKER in redis_server.dump(prefix)

    assert [gate.delete(f"{path}/text").status_code for _ in range(2)] == [204, 204]

    assert MARKER not in redis_server.dump(prefix)
    left = gate.get(path).json()
    assert (left["text_available"], left["output"], left["reasons"]) == (False, None, decision["reasons"])
    assert [claim["verdict"] for claim in left["claims"]] == [
        claim["verdict"] for claim in decision["claims"]
    ]


def test_no_word_reaches_logs_metrics_or_errors(server, redis_server):
    gate, body = server.client, WORDS | IDS
    key = {"Idempotency-Key": f"{MARKER}2"}
    decision = gate.post("/v1/gate", json=body, headers=key).json()
    # A record that cannot be parsed stands for any unforeseen exception that quotes its input.
    redis_server.client.hset(f"{server.env['GATE_REDIS_PREFIX']}record:{decision['id']}", "record", MARKER)
    wrong = (
        "answer",
        "query",
        "passages",
        "history",
        "id",
        "generator",
        "metadata",
        "risk_level",
        "score_kind",
    )
    errors = [
        *(gate.post("/v1/gate", json=body | {name: [[MARKER]]}) for name in wrong),
        *(gate.post("/v1/gate", json=body | {name: MARKER}) for name in ("policy", "risk_level", "passages")),
        gate.post("/v1/gate", json=body | {"answer": MARKER * 10_000}),
        gate.post("/v1/gate", json=body | {"query": MARKER * 400_000}),
        gate.post("/v1/gate", content=json.dumps(body)[:-9]),
        gate.post("/v1/gate", content=MARKER),
        gate.post("/v1/gate", json=WORDS, headers=key),
        *(
            gate.post("/v1/gate", json=body, headers={name: MARKER})
            for name in ("Host", "Origin", "Content-Encoding")
        ),
        gate.put(f"/v1/decisions/{MARKER}"),
        gate.get(f"/{MARKER}"),
        gate.get(f"/v1/decisions/{MARKER}"),
        gate.get(f"/v1/decisions?{MARKER}=1&since={MARKER}&limit={MARKER}&cursor={MARKER}&mode={MARKER}"),
        gate.get(f"/v1/decisions/{decision['id']}"),
    ]
    assert {error.status_code for error in errors} == {400, 403, 404, 405, 409, 413, 500}
    assert {error.headers["content-type"] for error in errors} == {"application/problem+json"}
    assert server.events("decision")
    assert [line["error"] for line in server.events("request_failed")] == ["ValidationError"]
    assert MARKER not in server.logs() + gate.get("/metrics").text + "".join(error.text for error in errors)


def test_a_librarys_warning_is_logged_without_its_words(monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    configure_logs(stream := io.StringIO())
    try:
        logging.getLogger("asyncio").error(f"Task {MARKER} failed", exc_info=ValueError(MARKER))
    finally:
        structlog.reset_defaults()
        logging.captureWarnings(False)
    assert json.loads(stream.getvalue())["error"] == "ValueError"
    assert MARKER not in stream.getvalue()
