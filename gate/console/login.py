"""Logging in and out, on a gate that has tokens."""

from dataclasses import replace

from litestar import get, post
from litestar.datastructures import Cookie
from litestar.di import NamedDependency

from gate.access.guard import BEFORE_LOGIN, allow
from gate.access.sessions import COOKIE, Sessions
from gate.console.forms import read_form
from gate.console.pages import page
from gate.console.web import Html, WebRequest, address, cookie, own_page, see_other
from gate.http.problems import CHALLENGE, as_problem
from gate.logs import log
from gate.refusal import Refusal
from gate.service import Service

REVIEWERS = allow("reviewer", session=True)
# Anyone may send this form.
_MOST_BYTES = 16 * 1024


@get("/login", opt=BEFORE_LOGIN)
async def ask_token(request: WebRequest, service: NamedDependency[Service]) -> Html:
    """Asks for a token."""
    return await page(request, service, "login", back=own_page(request.query_params.get("back", "")))


@post("/login", opt=BEFORE_LOGIN, request_max_body_size=_MOST_BYTES)
async def log_in(
    request: WebRequest, service: NamedDependency[Service], sessions: NamedDependency[Sessions]
) -> Html:
    """Starts a session, and goes back to the page that needed it. The token is never shown again."""
    form = await read_form(request, service)
    back = own_page(form.get("back", ""))
    token = sessions.tokens.find(form.pop("token", "").strip())
    if token is None:
        return await _refuse(request, service, back, Refusal("unauthorized", "This gate has no such token."))
    if token.identity.role not in REVIEWERS["access"].roles:
        detail = f"That token has the role `{token.identity.role}`. The console needs `reviewer` or `admin`."
        return await _refuse(request, service, back, Refusal("forbidden", detail))
    await sessions.close(request.cookies.get(COOKIE, ""))
    session = await sessions.open(token)
    log.info("login", name=token.identity.name, role=token.identity.role)
    return see_other(back, _session_cookie(request, session, sessions.seconds))


@post("/logout")
async def log_out(
    request: WebRequest, service: NamedDependency[Service], sessions: NamedDependency[Sessions]
) -> Html:
    """Ends the session, for every copy of its cookie."""
    await read_form(request, service)
    await sessions.close(request.cookies.get(COOKIE, ""))
    return see_other(address("/login"), _session_cookie(request, "", 0))


async def _refuse(request: WebRequest, service: Service, back: str, refusal: Refusal) -> Html:
    service.metrics.count_refusal(refusal)
    shown = await page(request, service, "login", as_problem(refusal).status, back=back, error=refusal.detail)
    if refusal.code == "unauthorized":
        shown.headers |= CHALLENGE
    return shown


def _session_cookie(request: WebRequest, value: str, seconds: int) -> Cookie:
    return replace(cookie(request, COOKIE, value), max_age=seconds)
