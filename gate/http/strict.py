"""Parses bodies and query strings in which an unknown name is an error, and never quotes them."""

from itertools import islice
from typing import Any, TypeVar

from litestar import Request
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from gate.access.identity import identity_of
from gate.http.gating import read_body
from gate.intake import invalid_fields, parse_json
from gate.refusal import FieldError, Refusal
from gate.settings import Settings

M = TypeVar("M", bound=BaseModel)


async def body_as(model: type[M], request: Request[Any, Any, Any], settings: Settings, example: str) -> M:
    """The JSON body. `example` is the shape that a refusal shows.

    With tokens, `reviewer` is the token's name whatever the body says, so that body may be empty.
    """
    name = identity_of(request).name
    signed = {"reviewer": name} if name and "reviewer" in model.model_fields else {}
    body = await read_body(request, settings)
    given = {} if signed and not body else parse_json(body, settings, example)
    return _validated(model, given | signed, "field")


def query_as(model: type[M], request: Request[Any, Any, Any]) -> M:
    """The query string."""
    given = request.query_params
    if len(given) != len(set(given)):
        raise Refusal("invalid_request", "Each query parameter may be given once.")
    return _validated(model, dict(given), "parameter")


def _validated(model: type[M], given: dict[str, Any], kind: str) -> M:
    # One unknown name says all that a refusal will, and a body can hold hundreds of thousands.
    known = {field.alias or name for name, field in model.model_fields.items()}
    kept = known | set(islice((name for name in given if name not in known), 1))
    try:
        return model.model_validate({name: value for name, value in given.items() if name in kept})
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
