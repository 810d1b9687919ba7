"""Turns the bytes of one request into a job, within the limits. HTTP and the CLI share it."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails, from_json

from gate.pipeline import Job
from gate.refusal import FieldError, Refusal, invalid_field
from gate.settings import Settings
from gate.shapes.normalise import Normalised, normalise
from rules.trace import Generator, Passage, Trace, Turn

_MOST_ERRORS = 10
_MOST_IGNORED = 100
_LONGEST_NAME = 200
_CONTAINERS = frozenset({dict, list})
_TO_NEXT_CONTAINER = rb'(?:[^"\[{]++|"(?:[^"\\]++|\\.)*+")*+[\[{]'
_REQUEST = '{"query": "...", "answer": "...", "passages": ["..."]}'
# Pydantic's words for these speak of Python types.
_EXPECTED = {
    "missing": "This field is required",
    "tuple_type": "Input should be an array",
    "dict_type": "Input should be an object",
    "model_type": "Input should be an object",
}
_SHAPES = {
    "passages": 'an array of strings, or of objects such as {"id": "a", "text": "..."}',
    "history": 'an array of objects such as {"role": "user", "content": "..."}',
    "answer": "a string",
}
_TO_MAP = {"answer": "answer", "passages[].text": "passage.text"}


def parse_json(body: bytes, settings: Settings, shape: str = _REQUEST) -> dict[str, Any]:
    """The request as a JSON object. `shape` is the example that a refusal shows."""
    if len(body) > settings.max_body_bytes:
        raise too_large(settings)
    try:
        text = body.decode(json.detect_encoding(body)).encode()
        brackets = text.count(b"[") + text.count(b"{")
        excess = _past_containers(text, settings) if brackets > settings.max_containers else None
        data = from_json(text[:excess], cache_strings="keys", allow_partial=excess is not None)
    except UnicodeError:
        raise Refusal("invalid_json", "The request is not valid UTF-8.") from None
    except ValueError as error:
        if "recursion limit" in str(error):
            raise _too_deep(settings) from None
        # The parser's message gives a cause and a place, never the input.
        cause = str(error).replace("at line 1 column", "at column")
        raise Refusal("invalid_json", f"The request is not valid JSON: {cause}.") from None
    if not isinstance(data, dict):
        raise Refusal("invalid_request", f"The request must be one JSON object, such as {shape}.")
    if brackets > settings.max_nesting:
        _check_nesting(data, settings)
    if excess is not None:
        _check_sizes(Normalised(data), settings)
        detail = f"The request has over {settings.max_containers} arrays and objects (`max_containers`)."
        raise Refusal("over_limit", detail)
    return data


def build_job(data: dict[str, Any], settings: Settings, default_policy: str = "default") -> Job:
    """The job that a parsed request asks for, in any known shape or that of `settings.map`."""
    return _job(normalise(data, settings.map, settings.max_passages), settings, default_policy)


def build_analysis_job(data: dict[str, Any], settings: Settings, default_policy: str = "default") -> Job:
    """As `build_job`, but retrieval can be diagnosed before there is an answer."""
    request = normalise(data, settings.map, settings.max_passages)
    if "answer" not in request.data and "passages" not in request.data:
        detail = f"This field is required when there is no `answer`. It is {_SHAPES['passages']}."
        raise invalid_field("passages", detail)
    return _job(replace(request, data={"answer": ""} | request.data), settings, default_policy)


def _job(request: Normalised, settings: Settings, default_policy: str) -> Job:
    _check_sizes(request, settings)
    try:
        trace = Trace.model_validate(request.data)
    except ValidationError as error:
        faults = error.errors()[:_MOST_ERRORS]
        raise invalid_fields([_field_error(fault, request) for fault in faults]) from None
    name = trace.policy or default_policy
    if name not in settings.policies:
        fault = FieldError(field="policy", detail=f"Expected one of: {', '.join(settings.policies)}.")
        raise Refusal("unknown_policy", f"`policy` names no policy of this gate. {fault.detail}", (fault,))
    ignored = tuple(dict.fromkeys(field[:_LONGEST_NAME] for field in _unknown_fields(request)))
    return Job(trace, name, settings.policies[name], ignored[:_MOST_IGNORED])


def too_large(settings: Settings) -> Refusal:
    """The refusal of a body past its limit."""
    return Refusal(
        "too_large", f"The request body is over {settings.max_body_bytes} bytes (`max_body_bytes`)."
    )


def invalid_fields(errors: list[FieldError]) -> Refusal:
    """The refusal of fields of the wrong shape."""
    return Refusal("invalid_request", " ".join(f"`{e.field}`: {e.detail}" for e in errors), tuple(errors))


def _too_deep(settings: Settings) -> Refusal:
    return Refusal(
        "over_limit", f"The request nests deeper than {settings.max_nesting} levels (`max_nesting`)."
    )


def _past_containers(text: bytes, settings: Settings) -> int | None:
    """Where one array or object too many opens. Parsed, a body of tiny ones is forty times its size."""
    found = re.match(rb"(?:%b){%d}+" % (_TO_NEXT_CONTAINER, settings.max_containers + 1), text)
    return found.end() if found else None


def _check_nesting(data: dict[str, Any], settings: Settings) -> None:
    level: list[Any] = [data]
    for _ in range(settings.max_nesting):
        children = chain.from_iterable(node.values() if type(node) is dict else node for node in level)
        level = [child for child in children if type(child) in _CONTAINERS]
        if not level:
            return
    raise _too_deep(settings)


def _check_sizes(request: Normalised, settings: Settings) -> None:
    data = request.data
    for field, kind, unit, setting in (
        ("passages", list, "passages", "max_passages"),
        ("history", list, "turns", "max_history_turns"),
        ("answer", str, "characters", "max_answer_chars"),
    ):
        limit = getattr(settings, setting)
        if isinstance(data.get(field), kind) and len(data[field]) > limit:
            fault = FieldError(
                field=request.theirs(field), detail=f"Expected at most {limit} {unit} (`{setting}`)."
            )
            raise Refusal("over_limit", f"`{fault.field}` is too long. {fault.detail}", (fault,))


def _field_error(fault: ErrorDetails, request: Normalised) -> FieldError:
    # A location holds only our own field names and indexes: nothing inside `metadata` is validated.
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]).lstrip(".")
    detail = f"{_EXPECTED.get(fault['type'], fault['msg'])}."
    top = str(fault["loc"][0])
    if fault["type"] in _EXPECTED and top in _SHAPES:
        detail += f" `{request.theirs(top)}` is {_SHAPES[top]}."
    if fault["type"] == "missing" and (mappable := _TO_MAP.get(re.sub(r"\[\d+\]", "[]", field))):
        detail += f" If it has another name, map `{mappable}` to it."
    return FieldError(field=request.theirs(field), detail=detail)


def _unknown_fields(request: Normalised) -> Iterator[str]:
    data = request.data
    yield from request.displaced
    for prefix, model, objects in (
        ("", Trace, [data]),
        (request.theirs("passages[]."), Passage, data.get("passages") or []),
        (request.theirs("history[]."), Turn, data.get("history") or []),
        ("generator.", Generator, [data.get("generator")]),
    ):
        known = set(model.model_fields)
        for found in objects:
            if isinstance(found, dict):
                yield from (prefix + name for name in found if name not in known)
