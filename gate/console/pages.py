"""Renders pages. Every value is escaped, and no template marks one as safe."""

import asyncio
import json
from datetime import UTC, datetime, timedelta
from typing import Any

from litestar import MediaType, Response
from litestar.datastructures import Cookie

from gate.access.identity import identity_if_any
from gate.console.assets import asset_address
from gate.console.forms import issue_token
from gate.console.reviewer import LONGEST_NAME, current_reviewer
from gate.console.web import HEADERS, Html, WebRequest, address, scheme, this_page
from gate.evaluation.pages import page_templates
from gate.service import Service
from rules.diagnosis.table import RULES

_UNITS = (("d", 86400), ("h", 3600), ("min", 60))


def _span(length: timedelta) -> str:
    seconds = abs(length.total_seconds())
    return next(
        (f"{seconds / size:.0f} {unit}" for unit, size in _UNITS if seconds >= size), "under a minute"
    )


def _relative(moment: datetime) -> str:
    since = datetime.now(UTC) - moment
    # Times come from other machines' clocks too, so one just ahead of ours is not in the future.
    if timedelta(seconds=-2) < since < timedelta(minutes=1):
        return "just now"
    return f"{_span(since)} ago" if since > timedelta() else f"in {_span(since)}"


def _words(code: str) -> str:
    return code.replace("_", " ").capitalize()


_templates = page_templates("gate.console")
_templates.globals |= {"url": address, "asset": asset_address, "RULES": RULES, "LONGEST_NAME": LONGEST_NAME}
_templates.filters |= {
    "relative": _relative,
    "span": _span,
    "words": _words,
    "thousands": "{:,.0f}".format,
    "utc": lambda moment: f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC",
    "as_json": lambda value: json.dumps(value, ensure_ascii=False),
}


async def page(request: WebRequest, service: Service, name: str, status: int = 200, /, **values: Any) -> Html:
    """A page whose forms carry a token. It is rendered off the event loop: a case can be megabytes."""
    token, secret = await issue_token(request, service)
    return await asyncio.to_thread(plain_page, request, name, status, secret, csrf=token, **values)


def plain_page(request: WebRequest, name: str, status: int, /, *cookies: Cookie, **values: Any) -> Html:
    """A page that needs nothing of Redis."""
    html = _templates.get_template(f"{name}.html").render(
        reviewer=current_reviewer(request),
        identity=identity_if_any(request),
        here=this_page(request) if request.method == "GET" else address(),
        origin=f"{scheme(request)}://{request.url.netloc}",
        typed=request.state.get("form", {}),
        **values,
    )
    return Response(html, status_code=status, media_type=MediaType.HTML, headers=HEADERS, cookies=cookies)
