"""The console's login, its session and its forms."""

import pytest

from tests.support.access import CONFIG, TOKENS, bearer, log_in
from tests.support.console import Visitor, hidden, words
from tests.support.requests import ESCALATED
from tests.support.servers import GateServer, wait_for


def opens(server, session):
    """Whether this cookie gets a page."""
    return server.client.get("/console/try", headers={"Cookie": f"gate_session={session}"}).is_success


def session_of(server, name):
    return log_in(server.url, name).client.cookies["gate_session"]


def send_login(server, headers=None, **fields):
    visitor = Visitor(server.url)
    form = {"csrf": visitor.csrf, "token": TOKENS["ana"]} | fields
    return visitor.client.post("/console/login", data=form, headers=headers, follow_redirects=False)


def test_logging_in_leads_back_to_the_page_that_was_asked_for(guarded):
    visitor = Visitor(guarded.url)
    back = hidden(visitor.get("/decisions", q="free poster"), "back")
    page = visitor.post("/login", token=f" {TOKENS['ana']}\n", back=back)
    assert page.url.raw_path == b"/console/decisions?q=free+poster" and "ana Log out" in words(page)


@pytest.mark.parametrize(
    "back", ["https://site.example", "//site.example", "/console/../v1", "/console.example", "/console\n"]
)
def test_logging_in_leads_nowhere_but_the_console(guarded, back):
    assert send_login(guarded, back=back).headers["Location"] == "/console"


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"token": ""}, 401),
        ({"token": f"{TOKENS['ana']}é"}, 401),
        ({"token": TOKENS["shop"]}, 403),
        ({"token": TOKENS["metrics"]}, 403),
        ({"csrf": "0" * 64}, 403),
        ({"back": "x" * 20_000}, 413),
    ],
)
def test_a_refused_login_gives_no_session_and_does_not_show_the_token(guarded, fields, status):
    response = send_login(guarded, **fields)
    assert response.status_code == status and "gate_session" not in response.cookies
    assert "MARKER" not in response.text


@pytest.mark.parametrize(
    ("headers", "secure"),
    [
        ({}, False),
        ({"X-Forwarded-Proto": "https, http"}, True),
        ({"Origin": "https://gate.example", "Host": "gate.example"}, True),
        ({"Origin": "https://gate.example:8443", "X-Forwarded-Host": "gate.example"}, True),
        ({"Origin": "https://gate.example", "Sec-Fetch-Site": "same-origin"}, True),
    ],
)
def test_the_cookie_is_guarded_and_is_secure_behind_tls(guarded, headers, secure):
    cookie = send_login(guarded, headers).headers["Set-Cookie"]
    assert {"HttpOnly", "SameSite=lax", "Path=/console", "Max-Age=43200"} <= set(cookie.split("; "))
    assert ("; Secure" in cookie) == secure and "MARKER" not in cookie


@pytest.mark.parametrize(
    "headers", [{"Origin": "https://site.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}]
)
def test_a_login_form_on_another_site_is_refused(guarded, headers):
    assert send_login(guarded, headers).status_code == 403


def test_the_login_pages_form_token_is_good_for_no_other_form(guarded):
    visitor = Visitor(guarded.url)
    page = visitor.post("/login", token=TOKENS["ana"])
    assert visitor.post("/try", answer="Yes.").status_code == 403
    assert visitor.post("/try", answer="Yes.", csrf=hidden(page, "csrf")).status_code == 200


def test_an_altered_cookie_opens_nothing(guarded):
    id, expiry, signature = session_of(guarded, "ana").split(".")
    admins = session_of(guarded, "admin").split(".")[0]
    assert opens(guarded, f"{id}.{expiry}.{signature}")
    for altered in (
        f"{id}.{int(expiry) + 1}.{signature}",
        f"{admins}.{expiry}.{signature}",
        id,
        TOKENS["ana"],
    ):
        assert not opens(guarded, altered)


def test_logging_out_ends_every_copy_of_the_cookie_and_a_form_survives_a_new_login(guarded):
    visitor = log_in(guarded.url, "ana")
    copy = visitor.client.cookies["gate_session"]
    login = visitor.post("/logout")
    assert login.url.path == "/console/login" and not opens(guarded, copy)
    assert "Log in, in a new tab" in words(visitor.post("/try", answer="Yes."))
    visitor.post("/login", token=TOKENS["ana"], csrf=hidden(login, "csrf"))
    assert visitor.post("/try", answer="Yes.").status_code == 200


def test_the_console_records_the_tokens_name_and_no_other_token_can_use_its_lease(guarded):
    id = guarded.client.post("/v1/gate", json=ESCALATED, headers=bearer("shop")).json()["id"]
    ana, ben = log_in(guarded.url, "ana"), log_in(guarded.url, "ben")
    ana.client.cookies.set("gate_reviewer", "ben")
    lease = hidden(ana.post(f"/reviews/{id}", action="claim"), "lease")
    assert ben.post(f"/reviews/{id}", action="approve", lease=lease).status_code == 409
    ana.post(f"/reviews/{id}", action="reject", lease=lease)
    ana.post(f"/audit/{id}", grounded="false")
    stored = guarded.client.get(f"/v1/decisions/{id}", headers=bearer("admin")).json()
    assert (stored["review"]["status"], stored["review"]["reviewer"]) == ("rejected", "ana")
    assert stored["label"]["reviewer"] == "ana"


def test_a_session_crosses_replicas_and_dies_with_its_token_or_its_time(guarded, guarded_env, tmp_path):
    kept, changed, removed = (session_of(guarded, name) for name in ("admin", "ana", "ben"))
    config = CONFIG.partition("[tokens.ben]")[0].replace(TOKENS["ana"], TOKENS["ana"] + "2")
    env = guarded_env | {"GATE_SESSION_HOURS": 1 / 3600, "GATE_SHADOW_IN_SERVE": "false"}
    with GateServer(tmp_path, env, config) as replica:
        assert [opens(replica, session) for session in (kept, changed, removed)] == [True, False, False]
        brief = send_login(replica, token=TOKENS["admin"]).cookies["gate_session"]
        wait_for(lambda: not opens(guarded, brief), seconds=10)
