"""The filters in a page's address."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, get_args

from audit.search import Search
from gate.console.forms import checked
from gate.console.web import WebRequest
from gate.intake import invalid_fields
from gate.refusal import FieldError
from gate.settings import Settings
from rules.assessment import Outcome
from rules.policy import Mode

_PERIODS = {
    "1h": ("Last hour", timedelta(hours=1)),
    "24h": ("Last 24 hours", timedelta(days=1)),
    "7d": ("Last 7 days", timedelta(days=7)),
    "30d": ("Last 30 days", timedelta(days=30)),
}


@dataclass(frozen=True)
class Filters:
    """What was asked for."""

    given: dict[str, str]
    """As in the address, without the cursor."""
    search: Search


def read_filters(request: WebRequest, *names: str) -> Filters:
    """The period, the policy, the mode and these other parameters. A blank one was not given."""
    found = {
        name: request.query_params.get(name, "").strip() for name in ("period", "policy", "mode", *names)
    }
    given = {name: value for name, value in found.items() if value}
    values: dict[str, Any] = dict(item for item in given.items() if item[0] in Search.model_fields)
    if period := given.get("period"):
        if period not in _PERIODS:
            expected = f"Expected one of: {', '.join(_PERIODS)}."
            raise invalid_fields([FieldError(field="period", detail=expected)])
        values["since"] = datetime.now(UTC) - _PERIODS[period][1]
    given.pop("cursor", None)
    return Filters(given, checked(Search, **values))


def choices(settings: Settings) -> dict[str, Any]:
    """The values that a page offers for each filter."""
    return {
        "period": {name: words for name, (words, _) in _PERIODS.items()},
        "policy": list(settings.policies),
        "mode": get_args(Mode),
        "decision": get_args(Outcome),
    }
