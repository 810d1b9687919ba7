"""Errors under `/console` as pages."""

from collections.abc import Callable
from typing import Any

from litestar import Response
from litestar.exceptions import NotFoundException

from gate.console.pages import plain_page
from gate.console.web import ROOT, WebRequest, address, see_other, this_page

Handler = Callable[[WebRequest, Exception], Response[Any]]


def with_error_pages(as_problem: Handler) -> Handler:
    """Shows what `as_problem` says as a page, with whatever was typed. Other routes keep the document."""

    def answer(request: WebRequest, error: Exception) -> Response[Any]:
        response = as_problem(request, error)
        if not f"{request.url.path}/".startswith(f"{ROOT}/"):
            return response
        problem = response.content
        if problem["code"] == "unauthorized" and (login := _way_in(request)):
            return see_other(login)
        if isinstance(error, NotFoundException):
            problem |= {"detail": "The console has no page at this address."}
        shown = plain_page(request, "error", problem["status"], problem=problem)
        shown.headers |= response.headers | {"Cache-Control": "no-store"}
        return shown

    return answer


def _way_in(request: WebRequest) -> str | None:
    """The login page, unless a token was sent and refused, or going there would drop what was typed."""
    if request.headers.get("authorization", "").lower().startswith("bearer"):
        return None
    if request.method == "GET":
        return address("/login", back=this_page(request))
    return address("/login") if (request.method, request.url.path) == ("POST", address("/logout")) else None
