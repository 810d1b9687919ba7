"""`/v1/decisions`: read, filter, page and erase."""

from typing import Any

from litestar import Controller, Request, delete, get
from litestar.di import NamedDependency
from litestar.params import FromPath

from audit.search import Search
from audit.view import Page, StoredDecision
from gate.access.guard import allow
from gate.access.identity import identity_of
from gate.http.strict import query_as
from gate.refusal import Refusal
from gate.service import Service
from gate.shadow.desk import Desk

UNKNOWN_DECISION = "There is no decision with this id. It may have expired."


class DecisionsController(Controller):
    """Stored decisions."""

    path = "/v1/decisions"
    tags = ("Decisions",)

    @get(operation_id="list_decisions", summary="Filter and page", opt=allow("reviewer"))
    async def search(self, request: Request[Any, Any, Any], service: NamedDependency[Service]) -> Page:
        """Decisions without their text, the newest first."""
        return await service.store.search(query_as(Search, request))

    @get(
        "/{id:str}", operation_id="read_decision", summary="Read a decision", opt=allow("caller", "reviewer")
    )
    async def read(
        self,
        id: FromPath[str],
        request: Request[Any, Any, Any],
        service: NamedDependency[Service],
        desk: NamedDependency[Desk],
    ) -> StoredDecision:
        """The decision, with its label and review, and its request and other text while those are kept."""
        reader, found = identity_of(request), await service.store.show(id)
        if found is None:
            raise await desk.why_undecided(id, reader) or Refusal("not_found", UNKNOWN_DECISION)
        if not reader.may_use(found.policy.name):
            raise Refusal("not_found", UNKNOWN_DECISION)
        return found

    @delete("/{id:str}/text", operation_id="erase_text", summary="Erase a decision's text", opt=allow())
    async def erase(self, id: FromPath[str], service: NamedDependency[Service]) -> None:
        """Deletes all that can hold users' words. The record stays. Repeating it is harmless."""
        if not await service.store.erase_text(id):
            raise Refusal("not_found", UNKNOWN_DECISION)
