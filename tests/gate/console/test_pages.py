"""The console of one real gate, in which every decision is sampled."""

import asyncio
import json
import re
from datetime import UTC, datetime

import pytest

from audit.certificates import Certificates, StoredCertificate
from audit.sample import Sample
from audit.search import Filter, Search
from gate.console import activity, finder
from gate.settings import Settings
from gate.wiring import open_store
from tests.support.browser import chromium
from tests.support.console import HELD, Visitor, hidden, words
from tests.support.requests import ESCALATED, RELEASED

CONFIG = 'sample_rate = 1.0\nmax_body_bytes = 20000\n[policies.watch]\nmode = "shadow"\nthreshold = 1.0'
SLY = '</textarea><img src=x onerror="window.ran=1"><script>window.ran=1</script>{{7*7}}'


@pytest.fixture(scope="module")
def running(start_gate, gate_server, redis_server):
    """It has the deployment key that the shared gate made, as a replica of that one would."""
    gate_server.client.get("/console/name")
    return start_gate({"GATE_HASH_KEY": redis_server.client.get("gate:hash-key")}, CONFIG)


@pytest.fixture
def server(running, redis_server):
    """With an empty store."""
    for key in redis_server.client.scan_iter(running.env["GATE_REDIS_PREFIX"] + "*"):
        if "shadow" not in key:
            redis_server.client.delete(key)
    return running


@pytest.fixture
def ann(server):
    return Visitor(server.url, "Ann")


@pytest.fixture
def send(server):
    return lambda request, **more: server.client.post("/v1/gate", json=request | more).json()["id"]


def in_store(server, work):
    async def run():
        settings = Settings(
            redis_url=server.env["GATE_REDIS_URL"], redis_prefix=server.env["GATE_REDIS_PREFIX"]
        )
        async with open_store(settings) as store:
            return await work(store)

    return asyncio.run(run())


def listed(response):
    return re.findall(r'href="/console/\w+/(\w{32})" data-stop', response.text)


def review_of(server, decision_id):
    return server.client.get(f"/v1/reviews/{decision_id}").json()


def claim(visitor, decision_id):
    return hidden(visitor.post(f"/reviews/{decision_id}", action="claim"), "lease")


def test_in_chromium_a_held_answer_is_approved_and_a_label_moves_the_rate(server, send):
    sly = {"query": f"{HELD['query']} {SLY}", "passages": [*HELD["passages"], {"id": SLY, "text": SLY}]}
    held = send(HELD | sly, answer=f"😀 {HELD['answer']} <b>Really.</b>", id=SLY)
    released = send(RELEASED)
    with chromium() as browser:
        page, complaints = browser.new_page(), []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))

        def go(key):
            with page.expect_navigation():
                page.keyboard.press(key)
            assert page.evaluate("[window.ran, document.querySelector('main img, main script')]") == [
                None,
                None,
            ]

        page.goto(f"{server.url}/console")
        assert "Unknown" in page.inner_text("#false-release")
        go("3")
        page.keyboard.press("j")
        go("Enter")
        assert "Hold" in page.inner_text(".advice") and SLY in page.inner_text("main")
        assert page.text_content("#answer") == f"😀 {HELD['answer']} <b>Really.</b>"
        page.click("#answer .supported")
        assert page.text_content("mark:target") == "Refunds are accepted within 14 days."
        page.fill("[name=name]", "Zoë <i>")
        go("Enter")
        go("c")
        page.keyboard.press("?")
        assert "Approve" in page.inner_text("#help")
        page.keyboard.press("r")
        page.keyboard.press("Escape")
        page.click("summary:has-text('Edit')")
        page.locator("[name=note]").press_sequentially("rare, 1")
        page.keyboard.press("Escape")
        assert review_of(server, held)["status"] == "claimed"
        go("a")
        review = review_of(server, held)
        assert (review["status"], review["reviewer"], review["note"]) == ("approved", "Zoë <i>", "rare, 1")

        go("4")
        for _ in (held, released):
            assert not page.query_selector(".advice, .claim, mark")
            go("u")
            assert page.inner_text("h1") == ("A false release" if released in page.url else "The gate agrees")
            go("n")
        go("1")
        assert re.search(r"100.0%\s+95% interval: 2.5% to 100.0%", page.inner_text("#false-release"))
        page.set_viewport_size({"width": 360, "height": 700})
        for key in "12345":
            go(key)
            assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert complaints == []


@pytest.mark.parametrize(
    ("path", "says"),
    [
        ("", "Unknown"),
        ("?period=1h", "No decisions under these filters"),
        ("/decisions", "No decisions yet"),
        ("/decisions?q=x", "No decision matches"),
        ("/reviews", "Nothing is waiting"),
        ("/reviews?status=closed", "Nothing here yet"),
        ("/audit", "The audit sample is empty"),
        ("/try", "Nothing is stored"),
    ],
)
def test_an_empty_page_explains_itself_under_a_strict_policy(server, path, says):
    response = server.client.get(f"/console{path}")
    assert response.status_code == 200 and says in words(response)
    policy = response.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert response.headers["cache-control"] == "no-store"


@pytest.mark.parametrize(
    ("request_line", "status"),
    [
        ("GET /nothing", 404),
        ("GET /static/pages.py", 404),
        ("GET /decisions/unknown", 404),
        ("GET /reviews/unknown", 404),
        ("GET /audit/unknown", 404),
        ("GET ?period=forever", 400),
        ("GET /decisions?cursor=x&mode=y", 400),
        ("GET /reviews?status=x", 400),
        ("DELETE /try", 405),
    ],
)
def test_errors_are_pages(server, request_line, status):
    method, path = request_line.split()
    response = server.client.request(method, f"/console{path}")
    assert response.status_code == status and f"Error {status}" in words(response)
    assert response.headers["content-type"].startswith("text/html")
    assert "content-security-policy" in response.headers


def test_every_form_needs_the_token_of_its_own_browser(server, ann, send):
    held, other = send(HELD), Visitor(server.url)
    fields = {"action": "claim", "grounded": "true", "name": "Eve", "note": "mine"}
    for path in ("/name", "/try", "/reviews", f"/reviews/{held}", f"/audit/{held}"):
        for token in ("", "é", other.csrf):
            refused = ann.post(path, **fields, csrf=token)
            assert refused.status_code == 403 and "mine" in words(refused)
    stored = server.client.get(f"/v1/decisions/{held}").json()
    assert (stored["label"], stored["review"]["status"]) == (None, "pending")


def test_a_form_from_one_replica_is_good_on_another(gate_server, server):
    visitor = Visitor(gate_server.url)
    visitor.client.base_url = server.url
    assert "Bo" in words(visitor.post("/name", name="Bo"))


def test_a_name_is_checked_and_leads_back_only_into_the_console(server, ann):
    assert [ann.post("/name", name=name).status_code for name in (" ", "x" * 65, "a\0")] == [400] * 3
    assert ann.post("/name", name="5%41; 李", back="/console/try").url.path == "/console/try"
    assert "5%41; 李" in words(ann.get(""))
    assert ann.post("/name", name="Ann", back="/healthz").url.path == "/console"


def test_search_finds_ids_and_words_but_not_erased_words(server, ann, send):
    held, watched = send(HELD, id="Ticket-7"), send(ESCALATED, policy="watch")
    assert "Same query" in words(ann.get(f"/decisions/{watched}"))
    for query in ({"q": "POSTER window"}, {"q": "ticket-7"}, {"q": held[:8]}, {"decision": "hold"}):
        assert listed(ann.get("/decisions", **query)) == [held]
    assert listed(ann.get("/decisions", mode="shadow", reason="", period="1h")) == [watched]
    assert ann.get("/decisions", q=watched).url.path == f"/console/decisions/{watched}"
    server.client.delete(f"/v1/decisions/{held}/text")
    assert listed(ann.get("/decisions", q="poster")) == []
    assert listed(ann.get("/decisions", q="ticket-7")) == [held]


def test_pages_and_bounded_searches_go_on_without_a_gap_or_a_repeat(server, send, monkeypatch):
    ids = [send(HELD if number % 3 else RELEASED) for number in range(12)][::-1]
    monkeypatch.setattr(finder, "PAGE", 3)
    monkeypatch.setattr(finder, "MOST_READ", 4)

    async def pages(store, phrase):
        found = [await finder.find(store, Search(), phrase)]
        while found[-1].cursor:
            found.append(await finder.find(store, Search(cursor=found[-1].cursor), phrase))
        return [[summary.id for summary, _ in page.rows] for page in found]

    assert in_store(server, lambda store: pages(store, "")) == [ids[n : n + 3] for n in range(0, 12, 3)]
    with_poster = [one for page in in_store(server, lambda store: pages(store, "poster")) for one in page]
    assert with_poster == [one for place, one in enumerate(ids) if place % 3 != 2]
    assert in_store(server, lambda store: pages(store, "absent")) == [[], [], []]


def test_the_overview_follows_its_filters_and_estimates_past_its_bound(server, ann, send, monkeypatch):
    for request in [RELEASED] * 6 + [HELD | {"policy": "watch"}, ESCALATED]:
        send(request)
    assert "8 in all, 25.0% held or escalated" in words(ann.get(""))
    shadow = words(ann.get("", mode="shadow"))
    assert "1 in all" in shadow and "Unsupported claim" in shadow and "Contradicted claim" not in shadow
    monkeypatch.setattr(activity, "MOST_READ", 2)
    found = in_store(server, lambda store: activity.read_activity(store, Filter()))
    assert found.estimated and found.outcomes == {"release": 6, "hold": 1, "escalate": 1}
    assert sum(sum(counts.values()) for _, counts in found.bars) == 8


def test_the_overview_tells_a_valid_certificate_from_a_drifting_or_void_one(server, ann, send):
    scorer = server.client.get(f"/v1/decisions/{send(RELEASED)}").json()["policy"]["scorer_version"]
    fields = {"policy": "default", "threshold": 0.8, "risk_level": "medium", "on_judge_failure": "escalate"}
    fields |= {"target": 0.05, "confidence": 0.95, "labels": 60, "release_share": 1, "scores": [0.1] * 60}

    def certify(version):
        made = StoredCertificate(created_at=datetime.now(UTC), scorer_version=version, **fields)
        in_store(server, lambda store: Certificates(Sample(store)).save(made))

    certify(scorer)
    assert "0.8 Valid Not applied" in words(ann.get(""))
    for _ in range(30):
        send(RELEASED)
    assert "0.8 Drifting" in words(ann.get(""))
    certify("another")
    assert "The certificate of default is void" in words(ann.get(""))


def test_a_lost_lease_changes_nothing_and_keeps_the_edit(server, ann, send):
    held, bo = send(HELD), Visitor(server.url, "Bo")
    path, lease = f"/reviews/{held}", claim(ann, held)
    assert "Ann holds this item" in words(bo.post(path, action="claim"))
    ann.post(path, action="release", lease=lease)
    lost = ann.post(path, action="edit", lease=lease, output="Two weeks.\r\nNo poster.")
    assert lost.status_code == 409 and "lease on this item was lost" in words(lost)
    again = ann.post(path, action="claim", output=hidden(lost, "output"))
    assert "Two weeks.\nNo poster.</textarea>" in again.text
    ann.post(path, action="edit", lease=hidden(again, "lease"), output="Two weeks.\r\nNo poster.")
    late = bo.post(path, action="reject", lease=lease, note="too late")
    assert late.status_code == 409 and "Edited by Ann" in words(late) and "too late" in words(late)
    assert review_of(server, held)["output"] == "Two weeks.\nNo poster."


def test_escalations_are_claimed_first_and_a_slip_resolves_nothing(server, ann, send):
    _, escalated = send(HELD), send(ESCALATED)
    page = ann.post("/reviews")
    path, lease = f"/reviews/{escalated}", hidden(page, "lease")
    assert page.url.path == f"/console{path}"
    for slip in ({"action": "approve", "output": "Changed."}, {"action": "edit", "output": " "}, {}):
        assert ann.post(path, lease=lease, **slip).status_code == 400
    assert "a draft</textarea>" in ann.post(path, lease=lease, action="renew", note="a draft").text
    ann.post(path, lease=lease, action="reject", output="Changed.")
    assert review_of(server, escalated)["status"] == "rejected"
    assert listed(ann.get("/reviews", status="closed")) == [escalated]


def test_erased_words_are_on_no_page(server, ann, send):
    held, unlabelled = send(HELD), send(HELD)
    lease = claim(ann, held)
    ann.post(f"/audit/{held}", grounded="false", note="the poster")
    server.client.post(f"/v1/decisions/{held}/feedback", json={"signal": "incorrect", "comment": "no poster"})
    assert {"the poster", "no poster"} <= set(re.findall(r"\w+ poster", words(ann.get(f"/decisions/{held}"))))
    for one in (held, unlabelled):
        server.client.delete(f"/v1/decisions/{one}/text")
    for section in ("/decisions", "/reviews", "/audit"):
        for path in (section, f"{section}/{held}", f"{section}/{unlabelled}"):
            page = ann.get(path)
            assert page.status_code == 200 and "poster" not in page.text
            assert re.search("erased|text is gone", page.text)
    assert "only be rejected" in words(ann.post(f"/reviews/{held}", lease=lease, action="approve"))
    assert "Rejected by Ann" in words(ann.post(f"/reviews/{held}", lease=lease, action="reject"))


def test_an_unlabelled_page_is_the_same_whatever_the_gate_said(server, ann, send):
    request = RELEASED | {"answer": "You have 14 days to ask for a refund."}
    ids = [send(request), send(request, policy="watch")]
    assert len({server.client.get(f"/v1/decisions/{one}").json()["decision"] for one in ids}) == 2
    assert len({ann.get(f"/audit/{one}").text.replace(one, "") for one in ids}) == 1


def test_a_skip_moves_on_and_a_bad_label_keeps_its_note(server, ann, send):
    path = f"/audit/{send(RELEASED)}"
    assert "Nothing is left to label" in words(ann.post(path, skip="1"))
    assert server.client.get("/v1/stats").json()["sample"]["skipped"] == 1
    for visitor, grounded in ((ann, "perhaps"), (Visitor(server.url), "true")):
        refused = visitor.post(path, grounded=grounded, note="my note")
        assert refused.status_code == 400 and "my note</textarea>" in refused.text
    assert "rate is now 0.0%: 0 of 1" in words(ann.post(path, grounded="true", expected_decision=""))


def test_a_tried_case_is_decided_but_not_stored_or_counted(server, ann):
    before = server.metric("gate_decisions_total")
    typed = ann.post("/try", answer=ESCALATED["answer"], passages="Hello.\r\n \r\n" + HELD["passages"][0])
    pasted = ann.post("/try", request=json.dumps(ESCALATED | {"pasages": []}))
    assert "Contradicted claim" in words(typed) and "Passages (2)" in words(typed)
    assert "Contradicted claim" in words(pasted) and "ignored: pasages" in words(pasted)
    assert server.client.get("/v1/decisions").json()["items"] == []
    assert server.metric("gate_decisions_total") == before


@pytest.mark.parametrize(
    ("fields", "status", "says"),
    [
        ({"request": '{"answer": <b>'}, 400, "not valid JSON"),
        ({"answer": "Mine.", "policy": "gone"}, 400, "names no policy"),
        ({"answer": "é" * 10_001}, 413, "max_body_bytes"),
    ],
)
def test_a_refused_case_comes_back_as_typed(ann, fields, status, says):
    response = ann.post("/try", **fields)
    assert response.status_code == status and says in words(response)
    assert all(value in words(response) for value in fields.values())
