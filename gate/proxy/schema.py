"""Proxy mode in the OpenAPI document. Its bodies are the upstream's, so they have no schema here."""

from typing import Any, Literal

METHODS: tuple[Literal["GET", "POST", "PUT", "PATCH", "DELETE"], ...] = (
    "GET",
    "POST",
    "PUT",
    "PATCH",
    "DELETE",
)

_TEXT = {"type": "string"}
_PATH = {"name": "path", "in": "path", "required": True, "schema": _TEXT, "description": "The upstream's."}
_TOKEN = {
    "name": "X-Gate-Token",
    "in": "header",
    "schema": _TEXT,
    "description": "The gate's token, where `Authorization` holds the upstream's key.",
}
_HEADERS = {
    "X-Gate-Decision": {"schema": _TEXT, "description": "`release`, `hold` or `escalate`."},
    "X-Gate-Decision-Id": {"schema": _TEXT, "description": "For `GET /v1/decisions/{id}`."},
}


def proxy_paths() -> dict[str, Any]:
    """The path items. `declare_access` adds who may use them."""
    return {
        path: {method.lower(): _operation(f"{name}_{method.lower()}", parameters) for method in METHODS}
        for path, name, parameters in (("/proxy", "proxy_root", []), ("/proxy/{path}", "proxy", [_PATH]))
    }


def _operation(name: str, parameters: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "tags": ["Proxy"],
        "operationId": name,
        "summary": "Forward to the upstream, and judge its answer",
        "parameters": [*parameters, _TOKEN],
        "responses": {
            "200": {"description": "The upstream's response, or one with the fallback.", "headers": _HEADERS},
            "404": {"description": "The gate has no `[proxy]` table."},
            "502": {"description": "The upstream could not be reached, or its response could not be read."},
            "504": {"description": "The upstream took too long."},
            "default": {"description": "The upstream's error, or the gate's in the format of the preset."},
        },
    }
