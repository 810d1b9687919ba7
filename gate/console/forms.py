"""Reads forms, and refuses those that no page of this console gave out.

The token is an HMAC, under the deployment's key, of a random cookie and of who is logged in. So any
worker or replica can check it, nothing is stored, and a pair taken from the login page is good for no other.
"""

import hmac
import re
import secrets
from typing import TypeVar
from urllib.parse import parse_qsl

from litestar.datastructures import Cookie
from litestar.exceptions.http_exceptions import RequestEntityTooLarge
from pydantic import BaseModel, ValidationError

from gate.access.identity import identity_if_any
from gate.console.web import WebRequest, cookie
from gate.intake import invalid_fields, too_large
from gate.refusal import FieldError, Refusal
from gate.service import Service

Model = TypeVar("Model", bound=BaseModel)

_COOKIE = "gate_csrf"
_MOST_FIELDS = 50


async def issue_token(request: WebRequest, service: Service) -> tuple[str, Cookie]:
    """The token for a page's forms, and the cookie that it is good with."""
    given = request.cookies.get(_COOKIE, "")
    secret = given if len(given) == 32 and given.isascii() and given.isalnum() else secrets.token_hex(16)
    signed = secret + (identity.name if (identity := identity_if_any(request)) else "")
    return (await service.store.hasher())("csrf", signed), cookie(request, _COOKIE, secret)


async def read_form(request: WebRequest, service: Service) -> dict[str, str]:
    """The fields of a genuine form. They stay on the request, so that an error page can give them back."""
    if _from_another_site(request):
        raise Refusal("foreign_origin", "This form came from another site, or a proxy changed its `Host`.")
    try:
        fields = parse_qsl((await request.body()).decode(), True, max_num_fields=_MOST_FIELDS)
    except RequestEntityTooLarge:
        raise too_large(service.settings) from None
    except ValueError:
        raise Refusal("invalid_request", "That is not a form of this console.") from None
    # Browsers send every line break of a text area as CR LF.
    form = request.state["form"] = {name: value.replace("\r\n", "\n") for name, value in fields}
    token, _ = await issue_token(request, service)
    if not hmac.compare_digest(form.get("csrf", "").encode(), token.encode()):
        detail = "This form is out of date, or cookies are off. Load its page again, and send it again."
        raise Refusal("foreign_origin", detail)
    return form


def _from_another_site(request: WebRequest) -> bool:
    """By the browser's own word. Schemes are not compared, because a proxy may have ended TLS."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    if "origin" not in headers:
        return False
    origin = headers["origin"].lower().partition("://")[2]
    hosts = {headers.get(name, "").partition(",")[0].strip().lower() for name in ("host", "x-forwarded-host")}
    # nginx's `$host` drops the port.
    return not origin or not hosts & {origin, re.sub(r":\d+$", "", origin)}


def checked(model: type[Model], /, **fields: object) -> Model:
    """The fields as a model, or a refusal that names those at fault."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        faults = [FieldError(field=str(one["loc"][0]), detail=f"{one['msg']}.") for one in error.errors()]
        raise invalid_fields(faults) from None
