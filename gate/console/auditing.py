"""Blind labelling. Until a decision has a label, its page is given the request and nothing of the verdict."""

from litestar import get, post
from litestar.di import NamedDependency
from litestar.params import FromPath

from audit.labels import MOST_LABELS, NewLabel
from audit.view import StoredDecision
from gate.auditor import Auditor
from gate.console.decisions import describe
from gate.console.forms import checked, read_form
from gate.console.pages import page
from gate.console.reviewer import current_reviewer
from gate.console.web import Html, WebRequest, address, see_other
from gate.refusal import Refusal
from gate.service import Service
from rules.trace import Trace

_NOT_SAMPLED = "The audit sample has no decision with this id. It may have expired."


@get("/audit")
async def next_to_label(
    request: WebRequest, service: NamedDependency[Service], auditor: NamedDependency[Auditor]
) -> Html:
    """The next answer of the sample, in random order."""
    reviewer = current_reviewer(request)
    if reviewer and (found := await auditor.sample.next_unlabelled(reviewer)):
        return await _blind_page(request, service, auditor, found[0].id, found[1].request)
    return await _blind_page(request, service, auditor, None, None)


@get("/audit/{id:str}")
async def show_sample(
    id: FromPath[str],
    request: WebRequest,
    service: NamedDependency[Service],
    auditor: NamedDependency[Auditor],
) -> Html:
    """Blind, or, once there is a label, that label beside the gate's verdict."""
    decision = await _sampled(service, id)
    if decision.label is None:
        return await _blind_page(request, service, auditor, decision.id, decision.request)
    stats = await auditor.statistics.stats()
    return await page(request, service, "revealed", stats=stats, **await describe(service, decision))


@post("/audit/{id:str}")
async def give_label(
    id: FromPath[str],
    request: WebRequest,
    service: NamedDependency[Service],
    auditor: NamedDependency[Auditor],
) -> Html:
    """Labels and reveals, or skips and moves on."""
    form = await read_form(request, service)
    decision = await _sampled(service, id)
    if "skip" in form:
        await auditor.sample.skip(decision.id)
        return see_other(address("/audit", skipped=decision.id))
    try:
        await _label(auditor, decision.id, form, current_reviewer(request))
    except Refusal as refusal:
        return await _blind_page(request, service, auditor, decision.id, decision.request, refusal.detail)
    return see_other(address(f"/audit/{decision.id}"))


async def _label(auditor: Auditor, decision_id: str, form: dict[str, str], reviewer: str | None) -> None:
    if reviewer is None:
        raise Refusal("invalid_request", "A label needs your name.")
    fields = {name: form.get(name, "").strip() or None for name in ("grounded", "expected_decision", "note")}
    stored = await auditor.sample.label(decision_id, checked(NewLabel, reviewer=reviewer, **fields))
    if isinstance(stored, str):
        full = f"A decision takes at most {MOST_LABELS} labels."
        raise Refusal("invalid_request", full if stored == "full" else _NOT_SAMPLED)


async def _sampled(service: Service, decision_id: str) -> StoredDecision:
    decision = await service.store.show(decision_id)
    if decision is None or not decision.sampled:
        raise Refusal("not_found", _NOT_SAMPLED)
    return decision


async def _blind_page(
    request: WebRequest,
    service: Service,
    auditor: Auditor,
    decision_id: str | None,
    trace: Trace | None,
    error: str | None = None,
) -> Html:
    skipped = request.query_params.get("skipped", "")
    return await page(
        request,
        service,
        "audit",
        400 if error else 200,
        id=decision_id,
        trace=trace,
        sample=(await auditor.statistics.stats()).sample,
        sample_rate=service.settings.sample_rate,
        skipped=skipped if skipped.isalnum() else None,
        error=error,
    )
