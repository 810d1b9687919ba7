"""Decisions for people at a terminal. Users' text is shown, never interpreted."""

import unicodedata
from collections import Counter

from rich import get_console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from rules.claim import Claim
from rules.decision import Decision

_LONGEST = 400
_COLOURS = {
    "release": "green",
    "hold": "yellow",
    "escalate": "red",
    "supported": "green",
    "partial": "yellow",
    "unsupported": "yellow",
    "contradicted": "red",
    "no_claim": "dim",
}
# Scripts and emoji need the two joiners. Other format characters can hide or reorder text.
_JOINERS = "\u200c\u200d"


def inert(text: str) -> str:
    """One line, with control and invisible characters spelt out."""
    line = " ".join(text.split())
    line = line if len(line) <= _LONGEST else f"{line[:_LONGEST]}…"
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in ("Cc", "Cf") and char not in _JOINERS else char
        for char in line
    )


def print_card(place: str, decision: Decision) -> None:
    """The outcome, each claim with its evidence, and the next step."""
    name = f"{place} ({inert(decision.request_id)})" if decision.request_id else place
    outcome = (decision.decision.upper(), f"bold {_COLOURS[decision.decision]}")
    shadow = "  (shadow mode: delivered)" if decision.policy.mode == "shadow" else ""
    facts = f"  {name}  score {decision.sufficiency_score:.2f}  {', '.join(decision.reasons)}{shadow}"
    body = Table.grid(padding=(0, 2))
    body.add_column(no_wrap=True)
    body.add_column(overflow="fold")
    for claim in decision.claims:
        body.add_row(Text(claim.verdict, _COLOURS[claim.verdict]), _claim(claim))
    for label, words in (
        ("why", decision.rationale if decision.decision != "release" else ""),
        ("next", decision.recommended_action if decision.decision != "release" else ""),
        ("judge error", decision.judge.error),
        ("ignored", ", ".join(decision.ignored_fields)),
    ):
        if words:
            body.add_row(Text(label, "bold"), Text(inert(words)))
    console = get_console()
    console.print(Text.assemble(outcome, facts), soft_wrap=True)
    console.print(Padding(body, (0, 0, 1, 2), expand=False))


def print_totals(totals: Counter[str]) -> None:
    """The last line of a run over several requests."""
    words = {"release": "released", "hold": "held", "escalate": "escalated", "bad": "not read"}
    print(", ".join(f"{totals[kind]} {word}" for kind, word in words.items() if totals[kind]))


def _claim(claim: Claim) -> Text:
    text = Text(inert(claim.text))
    for found in claim.evidence[:2]:
        text.append(f"\n[{inert(found.passage_id)}] {inert(found.text)}", "dim")
    return text
