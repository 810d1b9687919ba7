"""`/v1/reviews`: list, read, claim and resolve withheld answers."""

import json
from typing import Any

from litestar import Controller, Request, Response, get, post
from litestar.di import NamedDependency
from litestar.params import FromPath

from audit.review import Claimant, Leased, Resolution, ReviewPage, ReviewSearch
from audit.reviews import ReviewRefused
from audit.view import ClaimedReview, ReviewItem
from gate.access.guard import allow
from gate.access.identity import identity_of
from gate.http.strict import M, body_as, query_as
from gate.refusal import FieldError, Refusal
from gate.service import Service

_CLAIM = Claimant, {"reviewer": "..."}
_LEASE = Leased, {"lease": "..."}
_RESOLVE = Resolution, {"lease": "...", "action": "approve"}
BODIES = {
    "claim_next_review": _CLAIM,
    "claim_review": _CLAIM,
    "renew_review": _LEASE,
    "release_review": _LEASE,
    "resolve_review": _RESOLVE,
}
"""Each operation's input, with an example."""


class ReviewsController(Controller):
    """The review queue. A review has the id of its decision."""

    path = "/v1/reviews"
    tags = ("Reviews",)
    opt = allow("reviewer")

    @get(operation_id="list_reviews", summary="Filter and page")
    async def search(self, request: Request[Any, Any, Any], service: NamedDependency[Service]) -> ReviewPage:
        """Reviews without their text. By default the open ones: escalations first, then the oldest."""
        return await service.reviews.search(query_as(ReviewSearch, request))

    @get(
        "/{id:str}",
        operation_id="read_review",
        summary="Read a review, or poll for its outcome",
        opt=allow("caller", "reviewer"),
    )
    async def read(
        self, id: FromPath[str], request: Request[Any, Any, Any], service: NamedDependency[Service]
    ) -> ReviewItem:
        """Its status, the text to show, and the query, passages, claims and gaps of its decision."""
        item = await service.reviews.read(id)
        if not identity_of(request).may_use(item.policy):
            raise ReviewRefused("unknown")
        return item

    @post("/claim", status_code=200, operation_id="claim_next_review", summary="Claim the next item")
    async def claim_next(
        self, request: Request[Any, Any, Any], service: NamedDependency[Service]
    ) -> Response[ClaimedReview | None]:
        """Takes the first item that nobody holds. 204 if there is none."""
        claimed = await service.reviews.claim_next(await _body(request, service, *_CLAIM))
        return Response(claimed, status_code=200 if claimed else 204)

    @post("/{id:str}/claim", status_code=200, operation_id="claim_review", summary="Claim this item")
    async def claim(
        self, id: FromPath[str], request: Request[Any, Any, Any], service: NamedDependency[Service]
    ) -> ClaimedReview:
        """If this reviewer holds it already, the new lease replaces the old."""
        return await service.reviews.claim(id, await _body(request, service, *_CLAIM))

    @post("/{id:str}/renew", status_code=200, operation_id="renew_review", summary="Renew a lease")
    async def renew(
        self, id: FromPath[str], request: Request[Any, Any, Any], service: NamedDependency[Service]
    ) -> ReviewItem:
        """Starts the lease's time again. No lease outlasts its item."""
        given = await _body(request, service, *_LEASE)
        await _check_holder(id, request, service)
        return await service.reviews.renew(id, given.lease)

    @post("/{id:str}/release", status_code=200, operation_id="release_review", summary="Give a lease back")
    async def release(
        self, id: FromPath[str], request: Request[Any, Any, Any], service: NamedDependency[Service]
    ) -> ReviewItem:
        """The item waits again, in its old place. The answer stays withheld."""
        given = await _body(request, service, *_LEASE)
        await _check_holder(id, request, service)
        return await service.reviews.release(id, given.lease)

    @post("/{id:str}/resolve", status_code=200, operation_id="resolve_review", summary="Resolve an item")
    async def resolve(
        self, id: FromPath[str], request: Request[Any, Any, Any], service: NamedDependency[Service]
    ) -> ReviewItem:
        """Approves, edits or rejects, once. A repeat with the same lease, action and answer is harmless."""
        given = await _body(request, service, *_RESOLVE)
        if len(given.output or "") > (limit := service.settings.max_answer_chars):
            fault = FieldError(field="output", detail=f"Expected at most {limit} characters.")
            raise Refusal("over_limit", f"`output` is past `max_answer_chars`. {fault.detail}", (fault,))
        await _check_holder(id, request, service)
        return await service.reviews.resolve(id, given)


async def _check_holder(id: str, request: Request[Any, Any, Any], service: Service) -> None:
    if (reviewer := identity_of(request)).name:
        reviewer.check_holds(await service.reviews.read(id))


async def _body(request: Request[Any, Any, Any], service: Service, model: type[M], example: object) -> M:
    return await body_as(model, request, service.settings, json.dumps(example))
