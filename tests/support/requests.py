"""A request for each outcome."""

_FACT = "Refunds are accepted within 14 days."
_ASKED = {"query": "How long is the refund window?", "passages": [{"id": "policy-4", "text": _FACT}]}

RELEASED = _ASKED | {"answer": _FACT}
HELD = _ASKED | {"answer": ""}
ESCALATED = _ASKED | {"answer": "Refunds are accepted within 30 days."}
