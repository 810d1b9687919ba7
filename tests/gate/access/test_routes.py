"""Every route, by every method, against every kind of sender."""

import re
import socket

import httpx
import pytest
from litestar import Litestar, Response, get
from litestar.testing import TestClient

from gate.access.guard import Guard, allow
from gate.access.tokens import Tokens
from gate.http.app import create_app
from gate.http.problems import as_problem
from gate.refusal import Refusal
from gate.settings import Settings
from tests.support.access import TOKENS, bearer, log_in

HOLDERS = {"caller": "shop", "reviewer": "ana", "metrics": "metrics", "admin": "admin"}
ANYONE = "anyone"
# Who may use each route, besides admins. A new route fails the tests until it is listed.
TABLE = {
    ANYONE: """GET /healthz, GET /readyz, GET /console/login, POST /console/login,
        GET /console/static/{name}""",
    "caller": """POST /v1/gate, POST /v1/shadow, POST /v1/decisions/{id}/feedback,
        POST /beta/litellm_basic_guardrail_api""",
    "caller reviewer": """POST /v1/analyze, GET /v1/decisions/{id}, GET /v1/reviews/{id}, GET /schema,
        GET /schema/openapi.json, GET /schema/{path}""",
    "reviewer": """GET /v1/decisions, GET /v1/decisions/{id}/feedback, GET /v1/decisions/{id}/label,
        POST /v1/decisions/{id}/label, GET /v1/labels, GET /v1/stats, GET /v1/reviews, POST /v1/reviews/claim,
        POST /v1/reviews/{id}/claim, POST /v1/reviews/{id}/renew, POST /v1/reviews/{id}/release,
        POST /v1/reviews/{id}/resolve, GET /console, GET /console/decisions, GET /console/decisions/{id},
        GET /console/reviews, POST /console/reviews, GET /console/reviews/{id}, POST /console/reviews/{id},
        GET /console/audit, GET /console/audit/{id}, POST /console/audit/{id}, GET /console/try,
        POST /console/try, POST /console/logout""",
    "metrics": "GET /metrics",
    "": "DELETE /v1/decisions/{id}/text",
}
ALLOWED = {tuple(route.split()): who.split() for who, routes in TABLE.items() for route in routes.split(",")}
ALLOWED |= {
    (method, path): ["caller"]
    for method in ("GET", "POST", "PUT", "PATCH", "DELETE")
    for path in ("/proxy", "/proxy/{path}")
}
ALLOWED |= {("OPTIONS", path): [] for _, path in ALLOWED}


def routes_of(redis_server, **settings):
    app = create_app(Settings(**settings), redis_server.url)
    return {(method, route.path_format) for route in app.routes for method in route.methods}


def send(server, method, path, headers):
    return server.client.request(method, re.sub(r"{\w+}", "x", path), headers=headers)


def verdict(response):
    """What the guard made of a request. Past it, a route may still refuse an empty body or form."""
    assert response.status_code < 500
    if response.status_code == 303 and response.headers["Location"].startswith("/console/login"):
        return 401
    if response.status_code == 401:
        assert response.headers["WWW-Authenticate"].startswith("Bearer")
        return 401
    return 403 if response.status_code == 403 and "needs the role" in response.text else "passed"


@pytest.fixture(scope="module")
def session(guarded):
    return {"Cookie": f"gate_session={log_in(guarded.url, 'admin').client.cookies['gate_session']}"}


def test_the_table_lists_exactly_the_routes_of_the_application(redis_server):
    assert routes_of(redis_server, admin_token=TOKENS["admin"]) == set(ALLOWED)


@pytest.mark.parametrize(("method", "path"), sorted(ALLOWED))
def test_a_route_admits_its_roles_and_nobody_else(guarded, session, method, path):
    senders = {role: bearer(name) for role, name in HOLDERS.items()}
    senders |= {"nobody": {}, "wrong": {"Authorization": f"Bearer {TOKENS['admin']}x"}, "session": session}
    allowed = {*ALLOWED[method, path], "admin"}
    if path.startswith("/console") and method != "OPTIONS":
        allowed.add("session")
    expected = {
        who: "passed" if {who, ANYONE} & allowed else 403 if who in HOLDERS else 401 for who in senders
    }
    assert {who: verdict(send(guarded, method, path, sent)) for who, sent in senders.items()} == expected


@pytest.mark.parametrize("foreign", [{"Host": "gate.example"}, {"Origin": "http://site.example"}])
def test_with_no_tokens_only_the_probes_answer_a_foreign_host_or_origin(gate_server, redis_server, foreign):
    answered = [one for one in routes_of(redis_server) if send(gate_server, *one, foreign).status_code != 403]
    assert sorted(answered) == [("GET", "/healthz"), ("GET", "/readyz")]


def test_with_a_token_any_host_name_is_served(guarded):
    assert send(guarded, "GET", "/v1/stats", bearer("ana") | {"Host": "gate.example"}).status_code == 200


@pytest.mark.parametrize(("headers", "code"), [({}, "unauthorized"), (bearer("ana"), "forbidden")])
def test_a_refusal_is_a_problem_document_that_does_not_wait_for_the_body(guarded, headers, code):
    response = guarded.client.post("/v1/gate", headers=headers, json={})
    assert (response.headers["Content-Type"], response.json()["code"]) == ("application/problem+json", code)
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    head = f"POST /v1/gate HTTP/1.1\r\nHost: a\r\nContent-Length: 999\r\nExpect: 100-continue\r\n{lines}\r\n"
    with socket.create_connection(("127.0.0.1", httpx.URL(guarded.url).port), timeout=30) as raw:
        raw.sendall(head.encode())
        assert raw.recv(12) == f"HTTP/1.1 {response.status_code}".encode()


@pytest.mark.parametrize(
    ("header", "status"),
    [
        ("bearer  {}", 200),
        ("Bearer", 401),
        ("{}", 401),
        ("Basic {}", 401),
        ("Bearer {}é", 401),
        ("Bearer {0} {0}", 401),
    ],
)
def test_only_a_whole_bearer_token_is_taken(guarded, header, status):
    sent = {"Authorization": header.format(TOKENS["ana"]).encode(), "X-Api-Key": TOKENS["ana"]}
    assert send(guarded, "GET", "/v1/reviews", sent).status_code == status


def test_a_route_is_an_admins_until_it_says_otherwise_and_may_name_another_header():
    @get("/new")
    async def new() -> None: ...

    @get("/keyed", opt=allow("caller", headers=("x-api-key",)))
    async def keyed() -> None: ...

    def refuse(_, refusal):
        return Response(None, status_code=as_problem(refusal).status)

    tokens = Tokens(Settings(admin_token=TOKENS["admin"], caller_token=TOKENS["shop"]))
    app = Litestar(
        [new, keyed], guards=[Guard(tokens)], exception_handlers={Refusal: refuse}, logging_config=None
    )
    client = TestClient(app)
    assert [client.get("/new", headers=bearer(name)).status_code for name in ("admin", "shop")] == [200, 403]
    keys = (TOKENS["shop"], TOKENS["ana"])
    assert [client.get("/keyed", headers={"X-Api-Key": key}).status_code for key in keys] == [200, 401]


def test_the_schema_asks_for_a_token_everywhere_but_at_the_probes(guarded):
    document = guarded.client.get("/schema", headers=bearer("shop")).json()
    assert document["components"]["securitySchemes"]["bearer"]["scheme"] == "bearer"
    for path, operations in document["paths"].items():
        for operation in operations.values():
            asks = operation.get("security") == [{"bearer": []}] and "401" in operation["responses"]
            assert asks == (path not in ("/healthz", "/readyz"))
