"""Parses bodies and query strings in which an unknown name is an error, and never quotes them."""

from typing import Any, TypeVar

from litestar import Request
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from gate.http.gating import read_body
from gate.intake import invalid_fields, parse_json
from gate.refusal import FieldError, Refusal
from gate.settings import Settings

M = TypeVar("M", bound=BaseModel)


async def body_as(model: type[M], request: Request[Any, Any, Any], settings: Settings, example: str) -> M:
    """The JSON body. `example` is the shape that a refusal shows."""
    return _validated(model, parse_json(await read_body(request, settings), settings, example), "field")


def query_as(model: type[M], request: Request[Any, Any, Any]) -> M:
    """The query string."""
    given = request.query_params
    if len(given) != len(set(given)):
        raise Refusal("invalid_request", "Each query parameter may be given once.")
    return _validated(model, dict(given), "parameter")


def _validated(model: type[M], given: dict[str, Any], kind: str) -> M:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        faults = (_field_error(fault, model, kind) for fault in error.errors())
        raise invalid_fields(list(dict.fromkeys(faults))) from None


def _field_error(fault: ErrorDetails, model: type[BaseModel], kind: str) -> FieldError:
    if fault["type"] == "extra_forbidden":
        # A misspelt name that was ignored would do the wrong thing without a word.
        return FieldError(field="?", detail=f"Unknown {kind}. Expected: {', '.join(model.model_fields)}.")
    if fault["loc"] == ("cursor",):
        return FieldError(field="cursor", detail="Expected the `next_cursor` of an earlier page.")
    field = str(fault["loc"][0]) if fault["loc"] else "?"
    return FieldError(field=field, detail=f"{fault['msg'].removeprefix('Value error, ')}.")
