"""What every route of the console shares: its address, headers, cookies and redirects."""

from typing import Any
from urllib.parse import urlencode

from litestar import Request, Response
from litestar.datastructures import Cookie

WebRequest = Request[Any, Any, Any]
Html = Response[str]

ROOT = "/console"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # With `no-referrer`, browsers would send our own forms with `Origin: null`.
    "Referrer-Policy": "same-origin",
}
_YEAR = 365 * 24 * 3600


def address(path: str = "", /, **query: object) -> str:
    """The address of a page. Empty parameters are left out."""
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{ROOT}{path}{'?' if given else ''}{given}"


def cookie(request: WebRequest, name: str, value: str) -> Cookie:
    """A cookie that only the console gets, and no script."""
    secure = request.url.scheme == "https"
    return Cookie(key=name, value=value, path=ROOT, max_age=_YEAR, httponly=True, secure=secure)


def see_other(location: str, *cookies: Cookie) -> Html:
    """The reply to a form that was taken: reloading the next page does not send it again."""
    return Response("", status_code=303, headers={"Location": location}, cookies=cookies)
