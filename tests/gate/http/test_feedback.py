import pytest

from audit.feedback import MOST_FEEDBACK
from tests.support.requests import RELEASED


@pytest.fixture
def path(gate):
    return f"/v1/decisions/{gate.post('/v1/gate', json=RELEASED).json()['id']}"


def test_feedback_is_read_back_and_changes_nothing_about_the_decision(gate, path):
    before = gate.get(path).json()
    bodies = {"signal": "helpful"}, {"signal": "outdated", "passage_id": "policy-4", "comment": "Now 30 ✓"}
    answers = [gate.post(f"{path}/feedback", json=body) for body in bodies]
    assert [answer.status_code for answer in answers] == [201, 201]
    items = gate.get(f"{path}/feedback").json()["items"]
    assert items == [answer.json() for answer in answers]
    assert (bodies[1] | {"passage_index": 0}).items() <= items[1].items()
    assert gate.get(path).json() == before


def test_its_words_go_with_the_text_and_none_are_kept_afterwards(gate, gate_server, redis_server, path):
    body = {"signal": "incorrect", "comment": "zebra-quartz"}
    gate.post(f"{path}/feedback", json=body | {"passage_id": "policy-4"})
    name = path.rpartition("/")[2]
    assert "zebra-quartz" in redis_server.dump(f"gate:text:{name}")
    assert 0 < redis_server.client.ttl(f"gate:text:{name}") < redis_server.client.ttl(f"gate:record:{name}")

    gate.delete(f"{path}/text")
    assert gate.post(f"{path}/feedback", json=body).json()["comment"] is None
    late = gate.post(f"{path}/feedback", json=body | {"passage_id": "policy-4"})
    assert (late.status_code, "text is gone" in late.text) == (400, True)
    items = gate.get(f"{path}/feedback").json()["items"]
    assert [(i["signal"], i["passage_id"], i["comment"]) for i in items] == [("incorrect", None, None)] * 2
    kept = redis_server.dump(f"gate:*{name}") + gate_server.logs()
    assert "zebra-quartz" not in kept
    assert "policy-4" not in kept


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({}, "`signal`"),
        ({"signal": "zebra"}, "'helpful'"),
        ({"signal": "helpful", "passage_id": "zebra"}, "`passage_id`"),
        ({"signal": "helpful", "zebra": 1}, "Unknown field"),
        ({"signal": "helpful", "comment": "zebra" * 401}, "2000"),
        (["zebra"], '{"signal"'),
    ],
)
def test_bad_feedback_is_refused_without_being_quoted(gate, path, body, named):
    answer = gate.post(f"{path}/feedback", json=body)
    assert answer.status_code == 400
    assert named in answer.json()["detail"]
    assert "zebra" not in answer.text
    assert gate.get(f"{path}/feedback").json() == {"items": []}


def test_an_unknown_decision_takes_none(gate):
    assert gate.post("/v1/decisions/none/feedback", json={"signal": "helpful"}).status_code == 404
    assert gate.get("/v1/decisions/none/feedback").status_code == 404


def test_a_decision_takes_only_so_much(gate, path):
    answers = [gate.post(f"{path}/feedback", json={"signal": "helpful"}) for _ in range(MOST_FEEDBACK + 1)]
    assert [answer.status_code for answer in answers] == [201] * MOST_FEEDBACK + [400]
    assert answers[-1].json()["code"] == "over_limit"
