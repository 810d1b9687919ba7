"""`/v1/decisions/{id}/feedback`."""

from datetime import UTC, datetime
from typing import Any

from litestar import Controller, Request, get, post
from litestar.di import NamedDependency
from litestar.params import FromPath
from pydantic import AwareDatetime, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from audit.feedback import MOST_FEEDBACK, Feedback, Signal
from audit.text import Text
from gate.access.guard import allow
from gate.access.identity import identity_of
from gate.http.decisions import UNKNOWN_DECISION
from gate.http.gating import read_body
from gate.intake import invalid_fields, parse_json
from gate.pipeline import new_id
from gate.refusal import FieldError, Refusal
from gate.service import Service
from rules.frozen import Frozen
from rules.trace import Identifier


class NewFeedback(Frozen):
    """What a user said of an answer, or of one of its passages."""

    # A misspelt `passage_id` that was ignored would count against the whole answer.
    model_config = ConfigDict(extra="forbid")

    signal: Signal
    passage_id: Identifier | None = None
    """One of the decision's passages. Without it, the signal is about the answer."""
    comment: str | None = Field(default=None, max_length=2000)
    """Kept and erased with the decision's text."""


class StoredFeedback(Frozen):
    """Feedback read back. Its words are null once the decision's text is gone."""

    id: str
    created_at: AwareDatetime
    signal: Signal
    passage_index: int | None
    """From 0. Null for a signal on the whole answer."""
    passage_id: str | None
    comment: str | None


class FeedbackList(Frozen):
    """All the feedback on one decision, the oldest first."""

    items: tuple[StoredFeedback, ...]


class FeedbackController(Controller):
    """Users' signals."""

    path = "/v1/decisions/{id:str}/feedback"
    tags = ("Decisions",)

    @post(operation_id="add_feedback", summary="Add a user's signal", opt=allow("caller"))
    async def add(
        self, id: FromPath[str], request: Request[Any, Any, Any], service: NamedDependency[Service]
    ) -> StoredFeedback:
        """Counted by `gate report`. It changes no decision, and is never a label."""
        given = _parse(await read_body(request, service.settings), service)
        found = await service.store.read(id)
        if found is None or not identity_of(request).may_use(found[0].policy.name):
            raise Refusal("not_found", UNKNOWN_DECISION)
        text = found[1]
        index = passage_hash = None
        if given.passage_id is not None:
            index, words = _find_passage(given.passage_id, text)
            passage_hash = (await service.store.hasher())("passage", words)
        feedback = Feedback(
            id=new_id(),
            created_at=datetime.now(UTC),
            signal=given.signal,
            passage_index=index,
            passage_hash=passage_hash,
        )
        stored = await service.store.add_feedback(id, feedback, given.comment or "")
        if stored == "unknown":
            raise Refusal("not_found", UNKNOWN_DECISION)
        if stored == "full":
            raise Refusal("over_limit", f"A decision takes at most {MOST_FEEDBACK} pieces of feedback.")
        return _present(feedback, given.comment if stored == "with_comment" else None, text)

    @get(operation_id="list_feedback", summary="Read a decision's feedback", opt=allow("reviewer"))
    async def read(self, id: FromPath[str], service: NamedDependency[Service]) -> FeedbackList:
        """With the comments, while the decision's text is kept."""
        found = await service.store.read(id)
        if found is None:
            raise Refusal("not_found", UNKNOWN_DECISION)
        stored = await service.store.feedback(id)
        return FeedbackList(items=tuple(_present(one, comment, found[1]) for one, comment in stored))


def _parse(body: bytes, service: Service) -> NewFeedback:
    try:
        return NewFeedback.model_validate(parse_json(body, service.settings, '{"signal": "helpful"}'))
    except ValidationError as error:
        raise invalid_fields(list(dict.fromkeys(map(_field_error, error.errors())))) from None


def _field_error(fault: ErrorDetails) -> FieldError:
    if fault["type"] == "extra_forbidden":
        known = ", ".join(NewFeedback.model_fields)
        return FieldError(field="?", detail=f"Unknown field. Expected: {known}.")
    return FieldError(field=str(fault["loc"][0]), detail=f"{fault['msg']}.")


def _find_passage(passage_id: str, text: Text | None) -> tuple[int, str]:
    for index, passage in enumerate(text.request.passages if text else ()):
        if passage.id == passage_id:
            return index, passage.text
    gone = "The decision's text is gone, and its passages with it. Send the signal without this field."
    detail = "Expected the id of one of the decision's passages." if text else gone
    raise invalid_fields([FieldError(field="passage_id", detail=detail)])


def _present(feedback: Feedback, comment: str | None, text: Text | None) -> StoredFeedback:
    index = feedback.passage_index
    passage_id = text.request.passages[index].id if text and index is not None else None
    return StoredFeedback.model_validate({**dict(feedback), "passage_id": passage_id, "comment": comment})
