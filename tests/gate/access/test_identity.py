"""What a token limits inside the routes that it may use."""

import pytest

from tests.support.access import CONFIG, bearer
from tests.support.requests import ESCALATED, RELEASED
from tests.support.servers import GateServer, wait_for


@pytest.fixture
def call(guarded):
    def send(name, route, body=None, **headers):
        method, path = route.split()
        return guarded.client.request(method, f"/v1{path}", json=body, headers=bearer(name) | headers)

    return send


@pytest.mark.parametrize("route", ["POST /gate", "POST /analyze"])
@pytest.mark.parametrize(
    ("name", "asked", "used"),
    [
        ("shop", {}, "faq"),
        ("shop", {"policy": "default"}, "default"),
        ("clinic", {"policy": None}, "regulated"),
        ("admin", {}, "default"),
        ("admin", {"policy": "faq"}, "faq"),
    ],
)
def test_a_callers_first_policy_is_its_default(call, route, name, asked, used):
    assert call(name, route, RELEASED | asked).json()["policy"]["name"] == used


@pytest.mark.parametrize("route", ["POST /gate", "POST /analyze", "POST /shadow"])
@pytest.mark.parametrize(("policy", "code"), [("default", "forbidden"), ("none-such", "unknown_policy")])
def test_another_policy_is_refused_without_listing_other_callers(call, route, policy, code):
    problem = call("clinic", route, RELEASED | {"policy": policy}).json()
    assert problem["code"] == code and problem["detail"].endswith("Expected one of: regulated.")


@pytest.mark.parametrize("route", ["POST /gate", "POST /shadow"])
def test_an_idempotency_key_belongs_to_its_token(call, route):
    key = {"Idempotency-Key": "1"}
    first, other, again = (
        call(name, route, RELEASED, **key).json()["id"] for name in ("shop", "clinic", "shop")
    )
    assert first == again != other


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("GET /decisions/{}", None),
        ("GET /reviews/{}", None),
        ("POST /decisions/{}/feedback", {"signal": "helpful"}),
    ],
)
def test_another_policys_decision_looks_like_none_at_all(call, route, body):
    id = call("shop", "POST /gate", ESCALATED).json()["id"]
    assert call("shop", route.format(id), body).is_success
    foreign, missing = (call("clinic", route.format(one), body) for one in (id, "0" * len(id)))
    assert (foreign.status_code, foreign.json()) == (404, missing.json())


def test_a_worker_keeps_the_policy_of_acceptance_and_guards_its_metrics(call, guarded_env, tmp_path):
    poll = f"GET /decisions/{call('clinic', 'POST /shadow', RELEASED).json()['id']}"
    assert [call(name, poll).json()["code"] for name in ("clinic", "shop")] == ["still_queued", "not_found"]
    # This worker has never heard of the token.
    with GateServer(tmp_path, guarded_env, CONFIG.partition("[tokens")[0], subcommand="worker") as worker:
        wait_for(lambda: call("clinic", poll).is_success)
        scrapes = [
            worker.client.get("/metrics", headers=sent).status_code for sent in ({}, bearer("metrics"))
        ]
        assert scrapes == [401, 200] and worker.client.get("/readyz").is_success
    assert call("clinic", poll).json()["policy"]["name"] == "regulated"


@pytest.mark.parametrize("claimed", [{}, {"reviewer": "ben"}])
def test_reviews_and_labels_are_recorded_under_the_tokens_name(call, claimed):
    id = call("shop", "POST /gate", ESCALATED).json()["id"]
    assert (
        call("ana", f"POST /decisions/{id}/label", {"grounded": False} | claimed).json()["reviewer"] == "ana"
    )
    assert call("ana", f"POST /reviews/{id}/claim", claimed or None).json()["reviewer"] == "ana"


def test_a_lease_is_good_only_with_the_token_that_claimed_it(call):
    id = call("shop", "POST /gate", ESCALATED).json()["id"]
    lease = {"lease": call("ana", f"POST /reviews/{id}/claim").json()["lease"]}
    for action, body in (("renew", lease), ("release", lease), ("resolve", lease | {"action": "approve"})):
        assert call("ben", f"POST /reviews/{id}/{action}", body).json()["code"] == "lease_lost"
    assert call("ana", f"POST /reviews/{id}/resolve", lease | {"action": "reject"}).is_success
    outcome = call("shop", f"GET /reviews/{id}").json()
    assert (outcome["status"], outcome["reviewer"]) == ("rejected", "ana")
