"""The review queue, and the page where one item is claimed and resolved."""

import re
from dataclasses import replace

from litestar import get, post
from litestar.datastructures import Cookie
from litestar.di import NamedDependency
from litestar.params import FromPath

from audit.review import Claimant, Resolution, ReviewSearch
from audit.reviews import ReviewRefused
from audit.view import ClaimedReview, ReviewItem
from gate.access.identity import identity_of
from gate.console.decisions import describe
from gate.console.finder import PAGE, previews
from gate.console.forms import checked, read_form
from gate.console.pages import page
from gate.console.reviewer import current_reviewer
from gate.console.web import Html, WebRequest, address, cookie, see_other
from gate.refusal import Refusal
from gate.service import Service

_LEASE = "gate_lease"
_REFUSED = {
    "held": "Another reviewer holds this item, so nothing was changed.",
    "lease_lost": "Your lease on this item was lost, so nothing was changed.",
    "closed": "This item was resolved or expired meanwhile, so nothing was changed.",
}


@get("/reviews")
async def list_reviews(request: WebRequest, service: NamedDependency[Service]) -> Html:
    """Open items in the order of service, or closed ones with the latest first."""
    given = {name: value for name in ("status", "cursor") if (value := request.query_params.get(name))}
    search = checked(ReviewSearch, limit=PAGE, **given)
    listed = await service.reviews.search(search)
    traces = await previews(service.store, [item.id for item in listed.items])
    return await page(
        request,
        service,
        "reviews",
        search=search,
        rows=list(zip(listed.items, traces, strict=True)),
        cursor=listed.next_cursor,
        backlog=await service.reviews.backlog(),
        none_free="none_free" in request.query_params,
    )


@post("/reviews")
async def claim_next(request: WebRequest, service: NamedDependency[Service]) -> Html:
    """Claims the first item that nobody holds."""
    await read_form(request, service)
    if (reviewer := current_reviewer(request)) is None:
        return see_other(address("/name", back=address("/reviews")))
    item = await service.reviews.claim_next(Claimant(reviewer=reviewer))
    if item is None:
        return see_other(address("/reviews", none_free=1))
    return see_other(address(f"/reviews/{item.id}"), _lease_cookie(request, item.id, item.lease))


@get("/reviews/{id:str}")
async def show_review(id: FromPath[str], request: WebRequest, service: NamedDependency[Service]) -> Html:
    """Looking claims nothing."""
    return await _item_page(request, service, await _read(service, id), request.cookies.get(_LEASE))


@post("/reviews/{id:str}")
async def act_on_review(id: FromPath[str], request: WebRequest, service: NamedDependency[Service]) -> Html:
    """Does what the pressed button says. If that is refused, the page comes back with what was typed."""
    form = await read_form(request, service)
    item = await _read(service, id)
    if (reviewer := current_reviewer(request)) is None and form.get("action") == "claim":
        return see_other(address("/name", back=address(f"/reviews/{item.id}")))
    lease = form.get("lease", "")
    try:
        if form.get("action") != "claim":
            identity_of(request).check_holds(item)
        kept = await _act(service, item, form, reviewer)
    except ReviewRefused as refused:
        error = _REFUSED.get(refused.why, str(refused))
        lease = lease if refused.why == "text_gone" else ""
        return await _item_page(request, service, await _read(service, id), lease, 409, error)
    except Refusal as refusal:
        return await _item_page(request, service, item, lease, 400, refusal.detail)
    if kept is None:
        lease = ""
    elif isinstance(kept, ClaimedReview):
        lease = kept.lease
    held = _lease_cookie(request, item.id, lease)
    if kept and (form.get("output") or form.get("note")):
        # A redirect would drop the draft.
        shown = await _item_page(request, service, kept, lease)
        shown.set_cookie(held)
        return shown
    return see_other(address(f"/reviews/{item.id}"), held)


async def _act(
    service: Service, item: ReviewItem, form: dict[str, str], reviewer: str | None
) -> ReviewItem | None:
    """The item, if the reviewer holds it afterwards."""
    action, lease = form.get("action"), form.get("lease", "")
    if action == "claim":
        return await service.reviews.claim(item.id, checked(Claimant, reviewer=reviewer))
    if action == "renew":
        return await service.reviews.renew(item.id, lease)
    if action == "release":
        await service.reviews.release(item.id, lease)
    else:
        await service.reviews.resolve(item.id, _resolution(service, item, form))
    return None


def _resolution(service: Service, item: ReviewItem, form: dict[str, str]) -> Resolution:
    action, draft, trace = form.get("action"), form.get("output"), item.context.request
    if action == "approve" and trace and draft and _visible(draft) != _visible(trace.answer):
        detail = "You changed the answer, and Approve would send the original. Send the edit, or clear it."
        raise Refusal("invalid_request", detail)
    output = draft if action == "edit" else None
    if output and len(output) > (limit := service.settings.max_answer_chars):
        raise Refusal("over_limit", f"An edit may have at most {limit} characters (`max_answer_chars`).")
    note = form.get("note", "").strip() or None
    return checked(Resolution, lease=form.get("lease"), action=action, output=output, note=note)


def _visible(text: str) -> str:
    """Without what a trip through a text area can change."""
    return re.sub(r"[\s\0\ufffd]", "", text)


async def _read(service: Service, decision_id: str) -> ReviewItem:
    try:
        return await service.reviews.read(decision_id)
    except ReviewRefused as refused:
        raise Refusal("not_found", str(refused)) from None


def _lease_cookie(request: WebRequest, decision_id: str, lease: str) -> Cookie:
    """Sent only to its item's page, so that several items can be open in several tabs."""
    held = cookie(request, _LEASE, lease)
    return replace(held, path=address(f"/reviews/{decision_id}"), max_age=86_400 if lease else 0)


async def _item_page(
    request: WebRequest,
    service: Service,
    item: ReviewItem,
    lease: str | None,
    status: int = 200,
    error: str | None = None,
) -> Html:
    mine = item.status == "claimed" and item.reviewer == current_reviewer(request)
    shown = await describe(service, item.context)
    return await page(
        request, service, "review", status, mine=mine, lease=mine and lease, error=error, **shown
    )
