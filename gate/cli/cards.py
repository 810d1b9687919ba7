"""Decisions for people at a terminal. Users' text is shown, never interpreted."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from rich import get_console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from rules.analysis import Analysis
from rules.claim import Claim
from rules.decision import Decision
from rules.diagnosis.table import RULES
from rules.explanations import readings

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


def inert(text: str, most: int = _LONGEST) -> str:
    """One line, with control and invisible characters spelt out."""
    line = " ".join(text.split())
    line = line if len(line) <= most else f"{line[:most]}…"
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in ("Cc", "Cf") and char not in _JOINERS else char
        for char in line
    )


def print_card(place: str, decision: Decision) -> None:
    """The outcome, each claim with its evidence, the next step, and what to fix."""
    withheld = decision.decision != "release"
    nothing_to_fix = decision.diagnosis.recommendations == (RULES["R07"].action,)
    notes = [
        ("why", decision.rationale if withheld else ""),
        ("next", decision.recommended_action if withheld else ""),
        (f"fix {decision.rule_id}", "" if nothing_to_fix else decision.recommendation),
    ]
    get_console().print(_outcome(place, decision), soft_wrap=True)
    _print_rows([*map(_claim_row, decision.claims), *_labelled([*notes, *_warnings(decision)])])


def print_analysis(place: str, analysis: Analysis) -> None:
    """The recommendation, then what it rests on: findings, symptoms, failed claims and signals."""
    diagnosis, signals = analysis.diagnosis, analysis.forensics
    console = get_console()
    console.print(Text(inert(analysis.recommendation, _LONGEST * 2), "bold"), end="\n\n")
    console.print(_outcome(place, analysis), soft_wrap=True)
    causes = filter(None, (diagnosis.primary_cause, *diagnosis.contributing_causes))
    seen = {found.rule: found.message for found in diagnosis.evidence}
    rejected = ", ".join(f"{part} ({cause})" for part, cause in analysis.wording.rejected.items())
    notes = [
        ("rule", f"{analysis.rule_id} {analysis.root_cause} ({diagnosis.pack} pack)"),
        *(("finding", f"{cause.id}: {seen.get(cause.id, '')} {cause.description}") for cause in causes),
        ("confidence", diagnosis.confidence if diagnosis.primary_cause else ""),
        *(("symptom", f"{symptom.id}: {symptom.evidence}") for symptom in analysis.symptoms),
        *((f"step {number}", fix) for number, fix in enumerate(diagnosis.recommendations, 1)),
        *(("try asking", f"{q.question} [{q.passage_id}]") for q in signals.query_fit.suggested_questions),
        ("LLM text unused", rejected),
        *_warnings(analysis),
    ]
    failed = (claim for claim in analysis.claims if claim.verdict not in ("supported", "no_claim"))
    _print_rows([*_labelled(notes), *map(_claim_row, failed)])
    _print_rows(_signal_rows(analysis))


def print_totals(totals: Counter[str]) -> None:
    """The last line of a run over several requests."""
    words = {"release": "released", "hold": "held", "escalate": "escalated", "bad": "not read"}
    print(", ".join(f"{totals[kind]} {word}" for kind, word in words.items() if totals[kind]))


def _outcome(place: str, decision: Decision) -> Text:
    name = f"{place} ({inert(decision.request_id)})" if decision.request_id else place
    outcome = (decision.decision.upper(), f"bold {_COLOURS[decision.decision]}")
    shadow = "  (shadow mode: delivered)" if decision.policy.mode == "shadow" else ""
    facts = f"  {name}  score {decision.sufficiency_score:.2f}  {', '.join(decision.reasons)}{shadow}"
    return Text.assemble(outcome, facts)


def _warnings(decision: Decision) -> list[tuple[str, str]]:
    return [("judge error", decision.judge.error or ""), ("ignored", ", ".join(decision.ignored_fields))]


def _labelled(notes: Iterable[tuple[str, str]]) -> Iterator[tuple[Text, Text]]:
    return ((Text(label, "bold"), Text(inert(words))) for label, words in notes if words)


def _claim_row(claim: Claim) -> tuple[Text, Text]:
    text = Text(inert(claim.text))
    for found in claim.evidence[:2]:
        text.append(f"\n[{inert(found.passage_id)}] {inert(found.text)}", "dim")
    return Text(claim.verdict, _COLOURS[claim.verdict]), text


def _signal_rows(analysis: Analysis) -> Iterator[tuple[Text, Text]]:
    missing = defaultdict(list)
    for name, value in readings(analysis.forensics).items():
        if reason := analysis.forensics.unavailable.get(name):
            missing[reason].append(name)
        else:
            label = f"{name} {value:g}" if type(value) in (int, float) else name
            yield Text(label), Text(inert(analysis.explanations[name]))
    for reason, names in missing.items():
        yield Text("not measured", "dim"), Text(f"{reason}: {', '.join(names)}", "dim")


def _print_rows(rows: Iterable[tuple[Text, Text]]) -> None:
    body = Table.grid(padding=(0, 2))
    body.add_column(no_wrap=True)
    body.add_column(overflow="fold")
    for row in rows:
        body.add_row(*row)
    get_console().print(Padding(body, (0, 0, 1, 2), expand=False))
