"""The page to paste a case and try it. Like `/v1/analyze`, it stores and counts nothing."""

import json
import re

from litestar import get, post
from litestar.di import NamedDependency

from gate.console.forms import read_form
from gate.console.marks import mark
from gate.console.pages import page
from gate.console.web import Html, WebRequest
from gate.http.problems import as_problem
from gate.intake import build_job, parse_json
from gate.refusal import Refusal
from gate.service import Service

_EXAMPLE = {
    "query": "How do refunds work?",
    "answer": "Refunds go back to the card you paid with. You have 30 days to ask for a refund.",
    "passages": (
        "Refunds are accepted within 14 days. Refunds go back to the card you paid with.\n\n"
        "Gift cards cannot be refunded."
    ),
}


@get("/try")
async def show_trial(request: WebRequest, service: NamedDependency[Service]) -> Html:
    """The form: blank, or holding an example."""
    return await _form_page(request, service, _EXAMPLE if "example" in request.query_params else {})


@post("/try")
async def run_trial(request: WebRequest, service: NamedDependency[Service]) -> Html:
    """The decision, above the form as it was sent."""
    form = await read_form(request, service)
    settings = service.settings
    try:
        job = build_job(parse_json(_as_request(form).encode(), settings), settings)
    except Refusal as refusal:
        return await _form_page(request, service, form, as_problem(refusal).status, error=refusal.detail)
    decision = (await service.analyst.decide(job)).decision
    marked = mark(job.trace, decision.claims)
    return await _form_page(request, service, form, decision=decision, trace=job.trace, marked=marked)


def _as_request(form: dict[str, str]) -> str:
    if "request" in form:
        return form["request"]
    passages = [part.strip() for part in re.split(r"\n[^\S\n]*\n", form.get("passages", "")) if part.strip()]
    fields = {name: form.get(name) or None for name in ("query", "answer", "policy")}
    return json.dumps(fields | {"passages": passages}, ensure_ascii=False)


async def _form_page(
    request: WebRequest, service: Service, form: dict[str, str], status: int = 200, **result: object
) -> Html:
    policies = service.settings.policies
    return await page(request, service, "try", status, form=form, policies=policies, **result)
