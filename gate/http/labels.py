"""`/v1/decisions/{id}/label` and `/v1/labels`."""

from typing import Any

from litestar import Controller, Request, get, post
from litestar.di import NamedDependency
from litestar.params import FromPath

from audit.labels import MOST_LABELS, NewLabel, StoredLabel
from audit.sample import LabelledSearch
from audit.view import Page
from gate.access.guard import allow
from gate.auditor import Auditor
from gate.http.decisions import UNKNOWN_DECISION
from gate.http.strict import body_as, query_as
from gate.refusal import Refusal
from gate.service import Service
from rules.frozen import Frozen

_PATH = "/v1/decisions/{id:str}/label"


class LabelList(Frozen):
    """All the labels of one decision, the oldest first. The last is in force."""

    items: tuple[StoredLabel, ...]


class LabelsController(Controller):
    """People's judgements of answers."""

    tags = ("Labels",)
    opt = allow("reviewer")

    @post(_PATH, status_code=200, operation_id="label", summary="Label a decision")
    async def label(
        self,
        id: FromPath[str],
        request: Request[Any, Any, Any],
        service: NamedDependency[Service],
        auditor: NamedDependency[Auditor],
    ) -> StoredLabel:
        """It replaces any earlier label. Only labels on the audit sample feed rates and calibration."""
        given = await body_as(NewLabel, request, service.settings, '{"grounded": false, "reviewer": "..."}')
        stored = await auditor.sample.label(id, given)
        if stored == "unknown":
            raise Refusal("not_found", UNKNOWN_DECISION)
        if stored == "full":
            raise Refusal("over_limit", f"A decision takes at most {MOST_LABELS} labels.")
        return stored

    @get(_PATH, operation_id="list_labels", summary="Read a decision's labels")
    async def history(self, id: FromPath[str], auditor: NamedDependency[Auditor]) -> LabelList:
        """Who said what and when, with the notes while the decision's text is kept."""
        found = await auditor.sample.history(id)
        if found is None:
            raise Refusal("not_found", UNKNOWN_DECISION)
        return LabelList(items=tuple(found))

    @get("/v1/labels", operation_id="list_labelled", summary="Filter and page labelled decisions")
    async def labelled(self, request: Request[Any, Any, Any], service: NamedDependency[Service]) -> Page:
        """As `/v1/decisions`, but it also finds those that their label has kept past retention."""
        return await service.store.search(query_as(LabelledSearch, request))
