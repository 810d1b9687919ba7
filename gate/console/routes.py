"""The console's routes."""

from litestar import Router
from litestar.di import Provide

from gate.access.sessions import Sessions
from gate.console.assets import asset
from gate.console.auditing import give_label, next_to_label, show_sample
from gate.console.decisions import list_decisions, show_decision
from gate.console.login import REVIEWERS, ask_token, log_in, log_out
from gate.console.naming import ask_name, take_name
from gate.console.overview import show_overview
from gate.console.reviews import act_on_review, claim_next, list_reviews, show_review
from gate.console.trial import run_trial, show_trial
from gate.console.web import ROOT
from gate.settings import Settings


def console_router(settings: Settings, sessions: Sessions) -> Router:
    """Pages are for people, so they are not in the OpenAPI document."""
    return Router(
        ROOT,
        route_handlers=[
            show_overview,
            *(list_decisions, show_decision),
            *(list_reviews, claim_next, show_review, act_on_review),
            *(next_to_label, show_sample, give_label),
            *(show_trial, run_trial),
            *((ask_token, log_in, log_out) if settings.has_tokens else (ask_name, take_name)),
            asset,
        ],
        opt=REVIEWERS,
        dependencies={"sessions": Provide(lambda: sessions, sync_to_thread=False)},
        # A form spells a byte with up to three, and a case just past the limit must come back to its page.
        request_max_body_size=4 * settings.max_body_bytes + 4096,
        include_in_schema=False,
    )
