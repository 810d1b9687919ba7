"""`/v1/decisions`: read, filter, page and erase."""

from typing import Any

from litestar import Controller, Request, delete, get
from litestar.di import NamedDependency
from litestar.params import FromPath
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from audit.search import Search
from audit.view import Page, StoredDecision
from gate.intake import invalid_fields
from gate.refusal import FieldError, Refusal
from gate.service import Service
from gate.shadow.desk import Desk

UNKNOWN_DECISION = "There is no decision with this id. It may have expired."


class DecisionsController(Controller):
    """Stored decisions."""

    path = "/v1/decisions"
    tags = ("Decisions",)

    @get(operation_id="list_decisions", summary="Filter and page")
    async def search(self, request: Request[Any, Any, Any], service: NamedDependency[Service]) -> Page:
        """Decisions without their text, the newest first."""
        given = request.query_params
        if len(given) != len(set(given)):
            raise Refusal("invalid_request", "Each query parameter may be given once.")
        try:
            search = Search.model_validate(dict(given))
        except ValidationError as error:
            raise invalid_fields(list(dict.fromkeys(map(_parameter_error, error.errors())))) from None
        return await service.store.search(search)

    @get("/{id:str}", operation_id="read_decision", summary="Read a decision")
    async def read(
        self, id: FromPath[str], service: NamedDependency[Service], desk: NamedDependency[Desk]
    ) -> StoredDecision:
        """The decision, with its label and review, and its request and other text while those are kept."""
        found = await service.store.show(id)
        if found is None:
            raise await desk.why_undecided(id) or Refusal("not_found", UNKNOWN_DECISION)
        return found

    @delete("/{id:str}/text", operation_id="erase_text", summary="Erase a decision's text")
    async def erase(self, id: FromPath[str], service: NamedDependency[Service]) -> None:
        """Deletes all that can hold users' words. The record stays. Repeating it is harmless."""
        if not await service.store.erase_text(id):
            raise Refusal("not_found", UNKNOWN_DECISION)


def _parameter_error(fault: ErrorDetails) -> FieldError:
    if fault["type"] == "extra_forbidden":
        # A misspelt filter that was ignored would return the wrong decisions.
        return FieldError(field="?", detail=f"Unknown parameter. Expected: {', '.join(Search.model_fields)}.")
    if fault["loc"] == ("cursor",):
        return FieldError(field="cursor", detail="Expected the `next_cursor` of an earlier page.")
    return FieldError(field=str(fault["loc"][0]), detail=f"{fault['msg']}.")
