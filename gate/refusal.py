"""Why a request gets no decision."""

from typing import Literal

from rules.frozen import Frozen

Code = Literal[
    "invalid_json",
    "invalid_request",
    "over_limit",
    "unknown_policy",
    "unauthorized",
    "forbidden",
    "foreign_origin",
    "not_found",
    "method_not_allowed",
    "idempotency_conflict",
    "already_claimed",
    "lease_lost",
    "review_closed",
    "text_gone",
    "too_large",
    "uri_too_long",
    "headers_too_large",
    "request_timeout",
    "queue_full",
    "still_queued",
    "set_aside",
    "internal_error",
    "store_unavailable",
    "overloaded",
    "not_proxied",
    "upstream_unreadable",
    "upstream_unreachable",
    "upstream_timeout",
]


class FieldError(Frozen):
    """One field of the wrong shape."""

    field: str
    """A path such as `passages[0].text`."""
    detail: str
    """What was expected."""


class Refusal(Exception):
    """Its words name the field and the expected shape, and never quote the input."""

    def __init__(self, code: Code, detail: str, errors: tuple[FieldError, ...] = ()) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.errors = errors


def invalid_field(field: str, detail: str) -> Refusal:
    """The refusal of one field."""
    return Refusal("invalid_request", f"`{field}`: {detail}", (FieldError(field=field, detail=detail),))


def disagreement(first: str, second: str, about: str) -> Refusal:
    """The refusal of two fields that mean the same and differ."""
    detail = f"`{first}` and `{second}` disagree about the {about}. Remove one, or map the right one."
    errors = tuple(FieldError(field=field, detail=detail) for field in (first, second))
    return Refusal("invalid_request", detail, errors)
