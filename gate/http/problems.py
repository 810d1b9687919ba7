"""Every error as an RFC 9457 problem document."""

from http import HTTPStatus
from typing import Any

from litestar import Request, Response
from litestar.exceptions import HTTPException

from audit.connection import StoreUnavailable
from audit.reviews import ReviewRefused
from gate.logs import describe, log
from gate.metrics import Metrics
from gate.refusal import Code, FieldError, Refusal
from rules.frozen import Frozen

MEDIA_TYPE = "application/problem+json"
CHALLENGE = {"WWW-Authenticate": 'Bearer realm="gate"'}
_STATUS: dict[Code, int] = {
    "invalid_json": 400,
    "invalid_request": 400,
    "over_limit": 400,
    "unknown_policy": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "foreign_origin": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "idempotency_conflict": 409,
    "already_claimed": 409,
    "lease_lost": 409,
    "review_closed": 409,
    "text_gone": 409,
    "request_timeout": 408,
    "too_large": 413,
    "uri_too_long": 414,
    "headers_too_large": 431,
    "queue_full": 429,
    "still_queued": 404,
    "set_aside": 404,
    "internal_error": 500,
    "store_unavailable": 503,
    "overloaded": 503,
    "not_proxied": 403,
    "upstream_unreadable": 502,
    "upstream_unreachable": 502,
    "upstream_timeout": 504,
}
_BY_REVIEW: dict[str, Code] = {
    "unknown": "not_found",
    "held": "already_claimed",
    "lease_lost": "lease_lost",
    "closed": "review_closed",
    "text_gone": "text_gone",
}
# The framework's own messages can quote the request.
_BY_FRAMEWORK: dict[int, tuple[Code, str]] = {
    400: ("invalid_request", "The request is malformed."),
    404: ("not_found", "There is no such route. `/schema` lists them."),
    405: ("method_not_allowed", "This route does not take that method. `/schema` lists those it takes."),
}


class Problem(Frozen):
    """An RFC 9457 problem document. It never quotes the request."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    code: str
    """Stable, from a set that may grow."""
    errors: tuple[FieldError, ...] = ()


def as_problem(refusal: Refusal) -> Problem:
    """The document for a refusal."""
    status = HTTPStatus(_STATUS[refusal.code])
    return Problem(
        title=status.phrase,
        status=status.value,
        detail=refusal.detail,
        code=refusal.code,
        errors=refusal.errors,
    )


def answer_error(metrics: Metrics, _: Request[Any, Any, Any], error: Exception) -> Response[Any]:
    """The response to any exception."""
    refusal = as_refusal(error)
    metrics.count_refusal(refusal)
    problem = as_problem(refusal)
    headers = dict(error.headers or {}) if isinstance(error, HTTPException) else {}
    if refusal.code in ("store_unavailable", "overloaded", "queue_full", "still_queued"):
        headers["Retry-After"] = "1"
    if refusal.code == "request_timeout":
        headers["Connection"] = "close"
    if refusal.code == "unauthorized":
        headers |= CHALLENGE
    return Response(problem.model_dump(), status_code=problem.status, media_type=MEDIA_TYPE, headers=headers)


def as_refusal(error: Exception) -> Refusal:
    """What a caller may be told of an exception. It logs those that are the gate's own fault."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, ReviewRefused):
        return Refusal(_BY_REVIEW[error.why], str(error))
    if isinstance(error, StoreUnavailable):
        log.error("store_unavailable", error=str(error))
        return Refusal("store_unavailable", f"Redis is away or refuses ({error}). Try again.")
    if isinstance(error, HTTPException) and error.status_code in _BY_FRAMEWORK:
        return Refusal(*_BY_FRAMEWORK[error.status_code])
    log.error("request_failed", **describe(error))
    return Refusal("internal_error", "The gate failed. Its log has a `request_failed` line that says where.")
