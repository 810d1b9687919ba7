"""What every route of the console shares: its address, headers, cookies and redirects."""

import re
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
_OWN_PAGE = re.compile(rf"{ROOT}(/[\w/-]*)?(\?[\w=&%+.*-]*)?", re.ASCII)


def address(path: str = "", /, **query: object) -> str:
    """The address of a page. Empty parameters are left out."""
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{ROOT}{path}{'?' if given else ''}{given}"


def own_page(back: str) -> str:
    """Where to go back to: that page of the console, or else the overview. Never another site."""
    return back if _OWN_PAGE.fullmatch(back) else ROOT


def this_page(request: WebRequest) -> str:
    """The address that was asked for."""
    return request.url.path + (f"?{request.url.query}" if request.url.query else "")


def scheme(request: WebRequest) -> str:
    """As the browser sees it. Any proxy is believed, since a false `https` only makes cookies stricter."""
    forwarded = request.headers.get("x-forwarded-proto", "").partition(",")[0].strip().lower()
    tls = "https" in (request.url.scheme, forwarded, request.headers.get("origin", "").partition(":")[0])
    return "https" if tls else "http"


def cookie(request: WebRequest, name: str, value: str) -> Cookie:
    """A cookie that only the console gets, and no script."""
    secure = scheme(request) == "https"
    return Cookie(key=name, value=value, path=ROOT, max_age=_YEAR, httponly=True, secure=secure)


def see_other(location: str, *cookies: Cookie) -> Html:
    """The reply to a form that was taken: reloading the next page does not send it again."""
    return Response("", status_code=303, headers={"Location": location}, cookies=cookies)
