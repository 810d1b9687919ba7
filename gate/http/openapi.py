"""The OpenAPI document at `/schema`.

Litestar supplies the routes. Handlers parse their own input, so that errors never quote it; the input
schemas, the errors and the examples are therefore added here.
"""

import copy
from importlib.metadata import version
from typing import Any

from litestar import MediaType, Request, Router
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from audit.labels import NewLabel
from audit.review import Claimant, Leased, Resolution, ReviewPage, ReviewSearch
from audit.search import Search
from audit.stats_model import StatsQuery
from audit.view import ClaimedReview, Page, ReviewItem, StoredDecision
from gate.access.guard import allow
from gate.access.schema import declare_access
from gate.guardrail.hooks import GuardrailHook
from gate.http import examples
from gate.http.feedback import FeedbackList, NewFeedback
from gate.http.labels import LabelList
from gate.http.problems import MEDIA_TYPE, Problem
from gate.http.reviews import BODIES
from gate.http.stats import StatsReport
from gate.proxy.schema import proxy_paths
from rules.analysis import Analysis
from rules.decision import Decision
from rules.trace import Trace

_REF = "#/components/schemas/{model}"
_MODELS = (Trace, Decision, Analysis, StoredDecision, Page, NewFeedback, FeedbackList, Problem)
_LABEL_MODELS = (NewLabel, LabelList, StatsReport)
_REVIEW_MODELS = (ReviewPage, ReviewItem, ClaimedReview, Claimant, Leased, Resolution)
_ERRORS = {
    "gate": (400, 403, 409, 413, 503),
    "shadow": (400, 403, 409, 413, 429, 503),
    "litellm_guardrail": (403,),
    "analyze": (400, 403, 413),
    "list_decisions": (400, 403, 503),
    "read_decision": (403, 404, 503),
    "erase_text": (403, 404, 503),
    "add_feedback": (400, 403, 404, 413, 503),
    "list_feedback": (403, 404, 503),
    "label": (400, 403, 404, 413, 503),
    "list_labels": (403, 404, 503),
    "list_labelled": (400, 403, 503),
    "stats": (400, 403, 503),
    "list_reviews": (400, 403, 503),
    "read_review": (403, 404, 503),
    **dict.fromkeys(BODIES, (400, 403, 404, 409, 413, 503)),
    "claim_next_review": (400, 403, 413, 503),
    "metrics": (403,),
    "readyz": (503,),
}
_MEANINGS = {
    400: "The request is malformed or past a limit, or names an unknown policy.",
    403: "A foreign Host or Origin header.",
    404: "There is no such decision.",
    409: "The Idempotency-Key was first sent with another body, or the review is not in a state for this.",
    408: "The request did not arrive in time.",
    413: "The body is past its limit.",
    414: "The URL is past its limit.",
    429: "The shadow queue is full.",
    431: "The headers are past their limit.",
    503: "The gate is full, or Redis is away or refuses. See Retry-After.",
}


def openapi_config(has_tokens: bool) -> OpenAPIConfig:
    """JSON only: the usual viewers load their scripts from a CDN."""
    return OpenAPIConfig(
        title="rag-release-gate",
        version=version("rag-release-gate"),
        description="Checks each claim of a RAG answer against its passages: release, hold or escalate.",
        use_handler_docstrings=True,
        openapi_router=Router(
            "/schema", route_handlers=[], include_in_schema=False, opt=allow("caller", "reviewer")
        ),
        render_plugins=[_Completed(has_tokens)],
    )


class _Completed(JsonRenderPlugin):
    def __init__(self, has_tokens: bool) -> None:
        super().__init__(media_type=MediaType.JSON)
        self._has_tokens = has_tokens
        self._rendered = b""

    def render(self, request: Request[Any, Any, Any], openapi_schema: dict[str, Any]) -> bytes:
        # Kept, since making it holds up the event loop.
        if not self._rendered:
            problem = {MEDIA_TYPE: {"schema": _ref("Problem")}}
            document = declare_access(_complete(copy.deepcopy(openapi_schema)), request.app, problem)
            if not self._has_tokens:
                _without_tokens(document)
            self._rendered = super().render(request, document)
        return self._rendered


def _without_tokens(document: dict[str, Any]) -> None:
    """Such a gate asks for no token, so a reviewer has to give a name."""
    for path in document["paths"].values():
        for operation in path.values():
            if "security" in operation:
                operation["security"].append({})
    for model in (Claimant, NewLabel):
        document["components"]["schemas"][model.__name__]["required"].append("reviewer")


def _complete(document: dict[str, Any]) -> dict[str, Any]:
    models: tuple[type[BaseModel], ...] = (*_MODELS, *_LABEL_MODELS, *_REVIEW_MODELS, GuardrailHook)
    schemas = models_json_schema([(model, "validation") for model in models], ref_template=_REF)[1]["$defs"]
    passages = schemas["Trace"]["properties"]["passages"]
    passages["items"] = {"anyOf": [{"type": "string"}, passages["items"]]}
    document["components"]["schemas"] |= schemas

    operations = {
        found["operationId"]: found for path in document["paths"].values() for found in path.values()
    }
    operations["gate"]["requestBody"] = operations["shadow"]["requestBody"] = {
        "required": True,
        "content": {"application/json": {"schema": _ref("Trace"), "example": examples.REQUEST}},
    }
    operations["add_feedback"]["requestBody"] = {
        "required": True,
        "content": {"application/json": {"schema": _ref("NewFeedback"), "example": {"signal": "helpful"}}},
    }
    hook = {"application/json": {"schema": _ref("GuardrailHook")}}
    operations["litellm_guardrail"]["requestBody"] = {"required": True, "content": hook}
    label = {"schema": _ref("NewLabel"), "example": {"grounded": False, "reviewer": "support-team"}}
    operations["label"]["requestBody"] = {"required": True, "content": {"application/json": label}}
    for name, (model, given) in BODIES.items():
        body = {"application/json": {"schema": _ref(model.__name__), "example": given}}
        operations[name]["requestBody"] = {"required": True, "content": body}
    operations["claim_next_review"]["responses"]["204"] = {"description": "No item is waiting."}
    without_answer = {key: value for key, value in schemas["Trace"].items() if key != "required"}
    operations["analyze"]["requestBody"] = {
        "required": True,
        "content": {"application/json": {"schema": without_answer, "example": examples.REQUEST}},
    }
    for operation, query in (
        ("list_decisions", Search),
        ("list_labelled", Search),
        ("stats", StatsQuery),
        ("list_reviews", ReviewSearch),
    ):
        operations[operation]["parameters"] = [
            {"name": name, "in": "query", "schema": schema.get("anyOf", [schema])[0]}
            | {"description": schema.get("description", "")}
            for name, schema in query.model_json_schema()["properties"].items()
        ]
    for name, example in examples.RESPONSES.items():
        operations[name]["responses"]["200"]["content"]["application/json"]["example"] = example
    for name, statuses in _ERRORS.items():
        responses = operations[name]["responses"]
        responses.pop("400", None)
        for status in sorted({*statuses, *_of_any(name, operations[name])}):
            content = {MEDIA_TYPE: {"schema": _ref("Problem")}}
            responses[str(status)] = {"description": _MEANINGS[status], "content": content}
    operations["gate"]["responses"]["400"]["content"][MEDIA_TYPE]["example"] = examples.PROBLEM
    document["paths"] |= proxy_paths()
    return document


def _of_any(name: str, operation: dict[str, Any]) -> set[int]:
    """The refusals that come before a handler."""
    if name in ("metrics", "readyz"):
        return set()
    return {414, 431, 503} | ({408} if "requestBody" in operation else set())


def _ref(model: str) -> dict[str, str]:
    return {"$ref": _REF.format(model=model)}
