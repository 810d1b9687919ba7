"""Access control in the OpenAPI document, read from the routes' own rules."""

from typing import Any

from litestar import Litestar
from litestar.routes import HTTPRoute

from gate.access.guard import rule_of

_SCHEME = {"type": "http", "scheme": "bearer", "description": "A gate that has no tokens asks for none."}
_UNAUTHORIZED = "The token is missing or unknown."
_SIGNED = "Required if the gate has no tokens. Otherwise it is ignored, and the token's name is recorded."


def declare_access(document: dict[str, Any], app: Litestar, problem: dict[str, Any]) -> dict[str, Any]:
    """Adds the scheme, and each operation's roles and refusals. `problem` is the content of a refusal."""
    document["components"]["securitySchemes"] = {"bearer": _SCHEME}
    for model in ("Claimant", "NewLabel"):
        schema = document["components"]["schemas"][model]
        schema["required"].remove("reviewer")
        schema["properties"]["reviewer"]["description"] = _SIGNED
    for route in app.routes:
        if not isinstance(route, HTTPRoute):
            continue
        for method, operation in document["paths"].get(route.path_format, {}).items():
            if rule := rule_of(route.route_handler_map[method.upper()][0]):
                forbidden = (
                    f"The token's role is not {' or '.join(rule.roles)}, or the policy is not its own. "
                    "With no tokens, a foreign Host or Origin header."
                )
                operation["security"] = [{"bearer": []}]
                operation["responses"]["401"] = {"description": _UNAUTHORIZED, "content": problem}
                operation["responses"]["403"] = {"description": forbidden, "content": problem}
    return document
