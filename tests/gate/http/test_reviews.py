from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.receiver import Receiver
from tests.support.requests import ESCALATED, HELD, RELEASED
from tests.support.scripted_llm import ScriptedLLM, fails
from tests.support.servers import wait_for

MARKER = "quokkaberry"


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def server(start_gate, receiver):
    return start_gate(receiver.env, '[policies.trial]\nmode = "shadow"')


def decide(server, body=ESCALATED):
    return server.client.post("/v1/gate", json=body).json()


def post(server, id, verb, **body):
    return server.client.post(f"/v1/reviews/{id}/{verb}", json=body)


def claimed(server, body=ESCALATED):
    id = decide(server, body)["id"]
    return id, post(server, id, "claim", reviewer="one").json()["lease"]


def test_an_escalation_goes_from_alert_to_approval_and_the_application_hears_of_it(server, receiver):
    gate = server.client
    assert gate.post("/v1/reviews/claim", json={"reviewer": "one"}).status_code == 204
    decision = decide(server)
    id = decision["id"]
    assert [item["id"] for item in gate.get("/v1/reviews?decision=escalate").json()["items"]] == [id]
    assert server.metric("gate_review_backlog", lane="escalate") == 1
    assert 0 < server.metric("gate_review_oldest_age_seconds", lane="escalate") < 600

    item = gate.post("/v1/reviews/claim", json={"reviewer": "one"}).json()
    assert (item["id"], item["deliver"], item["output"]) == (id, False, decision["output"])
    assert item["context"]["request"]["query"] == ESCALATED["query"]
    assert (item["context"]["claims"], item["context"]["gaps"]) == (decision["claims"], decision["gaps"])
    assert item["lease"] not in gate.get(f"/v1/reviews/{id}").text + gate.get("/v1/reviews").text
    assert post(server, id, "renew", lease=item["lease"]).json()["status"] == "claimed"
    assert post(server, id, "resolve", lease=item["lease"], action="approve").status_code == 200

    stored = gate.get(f"/v1/decisions/{id}").json()
    review = stored["review"]
    assert (review["status"], review["deliver"], review["output"]) == ("approved", True, ESCALATED["answer"])
    assert (stored["decision"], stored["label"]) == ("escalate", None)
    wait_for(lambda: server.metric("gate_webhook_deliveries_total", outcome="delivered") == 2)
    assert {event["type"] for event in receiver.events(id=id)} == {"decision.escalated", "review.resolved"}
    assert server.metric("gate_review_resolutions_total", outcome="approved") == 1
    assert server.metric("gate_review_backlog") == server.metric("gate_webhook_outbox") == 0


@pytest.mark.parametrize("body", [RELEASED, HELD, ESCALATED | {"policy": "trial"}])
def test_released_empty_and_shadow_answers_have_no_review(server, body):
    id = decide(server, body)["id"]
    assert server.client.get(f"/v1/decisions/{id}").json()["review"] is None
    assert server.client.get(f"/v1/reviews/{id}").json()["code"] == "not_found"


def test_an_edit_is_shown_as_typed_reaches_no_webhook_or_log_and_is_erased(server, receiver, redis_server):
    id, lease = claimed(server, ESCALATED | {"query": MARKER})
    typed = f' <b>{MARKER}</b> "十四" \\ \0 😀\n'
    done = post(server, id, "resolve", lease=lease, action="edit", output=typed, note=MARKER).json()
    assert (done["status"], done["deliver"], done["output"], done["note"]) == ("edited", True, typed, MARKER)
    wait_for(lambda: receiver.events("review.resolved", id))
    assert MARKER not in f"{receiver.requests}{server.logs()}"
    server.client.delete(f"/v1/decisions/{id}/text")
    assert MARKER not in redis_server.dump(server.env["GATE_REDIS_PREFIX"])
    left = server.client.get(f"/v1/reviews/{id}").json()
    assert (left["deliver"], left["output"], left["history"]) == (False, None, done["history"])


def test_concurrent_claims_and_resolves_each_have_one_winner(server):
    id = decide(server)["id"]
    with ThreadPoolExecutor(8) as pool:
        claims = list(pool.map(lambda n: post(server, id, "claim", reviewer=f"r{n}").json(), range(8)))
        assert [one.get("code") for one in claims].count("already_claimed") == 7
        [lease] = [one["lease"] for one in claims if "lease" in one]
        edits = pool.map(
            lambda n: post(server, id, "resolve", lease=lease, action="edit", output=n), "abcdefgh"
        )
        assert [one.json().get("code") for one in edits].count("review_closed") == 7


def test_bad_input_is_named_and_leaves_the_claim_as_it_was(server):
    id, lease = claimed(server)
    for verb, body, field in (
        ("claim", {}, "reviewer"),
        ("claim", {"reviewer": " "}, "reviewer"),
        ("claim", {"reviewer": f"{MARKER}\n1"}, "reviewer"),
        ("resolve", {"action": "approve"}, "lease"),
        ("resolve", {"lease": lease, "action": MARKER}, "action"),
        ("resolve", {"lease": lease, "action": "edit"}, "output"),
        ("resolve", {"lease": lease, "action": "edit", "output": " \n"}, "output"),
        ("resolve", {"lease": lease, "action": "edit", "output": MARKER * 10_000}, "output"),
        ("resolve", {"lease": lease, "action": "approve", "output": MARKER}, "output"),
        ("resolve", {"lease": lease, "action": "approve", MARKER: 1}, "?"),
    ):
        reply = post(server, id, verb, **body)
        assert (reply.status_code, reply.json()["errors"][0]["field"]) == (400, field)
        assert MARKER not in reply.text
    for query in ("status=done", "cursor=1", "limit=0", "lanes=hold", "lane=hold&lane=hold"):
        assert server.client.get(f"/v1/reviews?{query}").status_code == 400
    assert post(server, id, "resolve", lease=MARKER, action="approve").json()["code"] == "lease_lost"
    assert post(server, id, "release", lease=lease).json()["status"] == "pending"


def test_a_judge_outage_makes_one_alert_and_its_items_expire_as_rejected(start_gate):
    with ScriptedLLM() as llm, Receiver() as receiver:
        llm.script(fails(401))
        limits = {"GATE_REVIEW_EXPIRY_HOURS": 0.0001, "GATE_WEBHOOK_QUIET_SECONDS": 0}
        server = start_gate(llm.env | receiver.env | limits)
        ids = [decide(server, RELEASED)["id"] for _ in range(6)]
        wait_for(lambda: len(receiver.events("review.expired")) == 6)
        wait_for(lambda: server.metric("gate_webhook_outbox") == 0)
    alerts = [event for event in receiver.events() if event["type"] != "review.expired"]
    assert [(one["type"], one["data"]["reason"]) for one in alerts] == [("checker.failed", "judge_failed")]
    assert {server.client.get(f"/v1/reviews/{id}").json()["status"] for id in ids} == {"rejected"}
    assert server.metric("gate_review_resolutions_total", outcome="expired") == 6
