"""The list of decisions, and the page of one."""

import re
from typing import Any

from litestar import get
from litestar.di import NamedDependency
from litestar.params import FromPath

from audit.view import StoredDecision
from gate.access.identity import identity_of
from gate.console.filters import choices, read_filters
from gate.console.finder import find
from gate.console.marks import mark
from gate.console.pages import page
from gate.console.web import Html, WebRequest, address, see_other
from gate.http.decisions import UNKNOWN_DECISION
from gate.refusal import Refusal
from gate.service import Service
from gate.shadow.desk import Desk
from rules.claim import Claim
from rules.release import REASONS

# Links set these, and the form keeps them.
_NARROWED = ("rule_id", "request_id", "retrieval_set_id", "query_hash")
_CHOICES = {"reason": list(REASONS), "sampled": {"true": "In it", "false": "Not in it"}}


@get("/decisions")
async def list_decisions(request: WebRequest, service: NamedDependency[Service]) -> Html:
    """A page of matches. One of our ids leads straight to its decision, however old."""
    filters = read_filters(request, "q", "decision", "cursor", *_CHOICES, *_NARROWED)
    phrase = filters.given.get("q", "")
    if re.fullmatch("[0-9a-f]{32}", phrase) and await service.store.read(phrase):
        return see_other(address(f"/decisions/{phrase}"))
    return await page(
        request,
        service,
        "decisions",
        found=await find(service.store, filters.search, phrase, filters.given.get("rule_id")),
        given=filters.given,
        paged=bool(filters.search.cursor),
        choices=choices(service.settings) | _CHOICES,
        narrowed=_NARROWED,
    )


@get("/decisions/{id:str}")
async def show_decision(
    id: FromPath[str], request: WebRequest, service: NamedDependency[Service], desk: NamedDependency[Desk]
) -> Html:
    """The decision, with all that was learnt about it since."""
    decision = await service.store.show(id)
    if decision is None:
        raise await desk.why_undecided(id, identity_of(request)) or Refusal("not_found", UNKNOWN_DECISION)
    return await page(request, service, "decision", **await describe(service, decision))


async def describe(service: Service, decision: StoredDecision) -> dict[str, Any]:
    """What `stored.html` shows of a decision."""
    trace = decision.request
    marked = trace and mark(trace, [Claim.model_validate(dict(claim)) for claim in decision.claims])
    return {"decision": decision, "marked": marked, "feedback": await service.store.feedback(decision.id)}
