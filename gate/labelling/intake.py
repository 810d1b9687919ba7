"""Stores the labels in a table. A bad row costs no other its turn."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from audit.labels import MOST_LABELS, NewLabel
from audit.sample import Sample
from gate.files.cells import as_boolean, is_blank
from gate.labelling.sheet import ID_GUARD
from gate.labelling.table import TableRow

_UNKNOWN = "`id`: There is no decision with this id. It may have expired."


@dataclass
class Outcome:
    """What became of the rows."""

    labelled: int = 0
    outside_sample: int = 0
    """Of those labelled. They are in no rate."""
    unchanged: int = 0
    skipped: int = 0
    """`grounded` was blank."""
    passed_over: int = 0
    """Of those skipped, the ones that were served before a labelled row. A certificate counts them as bad."""
    bad_rows: list[dict[str, str]] = field(default_factory=list)


class _BadRow(Exception):
    """Its words never quote the row."""


async def store_labels(sample: Sample, rows: Iterable[TableRow], reviewer: str) -> Outcome:
    """Running it again on the same table changes nothing."""
    done = Outcome()
    blank: list[str] = []
    seen: dict[str, tuple[str, NewLabel]] = {}
    changed = []
    for place, cells in rows:
        try:
            decision_id, label = _parse(cells, reviewer)
            if label is None:
                blank.append(decision_id)
                continue
            if decision_id in seen and seen[decision_id][1].grounded != label.grounded:
                raise _BadRow(
                    f"`grounded`: {seen[decision_id][0]} says otherwise of the same id, and stands."
                )
            if await _store(sample, decision_id, label):
                changed.append(decision_id)
            else:
                done.unchanged += 1
            seen.setdefault(decision_id, (place, label))
        except _BadRow as fault:
            done.bad_rows.append({"place": place, "detail": str(fault)})
    marks = await sample.marks()
    done.labelled, done.skipped = len(changed), len(blank)
    done.outside_sample = sum(not marks[decision_id].sampled for decision_id in changed)
    # By the order of serving, not of the file: sorting the sheet must not hide what was passed over.
    reached = max((marks[one].draw for one in seen if marks[one].sampled), default=0)
    unlabelled = [one for one in dict.fromkeys(blank) if one not in marks or marks[one].grounded is None]
    async for record in sample.records(unlabelled):
        if record.draw < reached:
            done.passed_over += await sample.skip(record.id)
    return done


async def _store(sample: Sample, decision_id: str, label: NewLabel) -> bool:
    """False if this reviewer's latest label already says the same. An old file must not undo a correction."""
    own = [one for one in await sample.history(decision_id) or () if one.reviewer == label.reviewer]
    same = own and (own[-1].grounded, own[-1].expected_decision) == (label.grounded, label.expected_decision)
    if same and (label.note in (None, own[-1].note) or not await sample.with_text([decision_id])):
        return False
    stored = await sample.label(decision_id, label)
    if stored == "unknown":
        raise _BadRow(_UNKNOWN)
    if stored == "full":
        raise _BadRow(f"A decision takes at most {MOST_LABELS} labels.")
    return True


def _parse(cells: dict[str, Any] | str, reviewer: str) -> tuple[str, NewLabel | None]:
    if isinstance(cells, str):
        raise _BadRow(cells)
    names = ("id", *NewLabel.model_fields)
    text = {name: "" if is_blank(cells.get(name)) else str(cells[name]).strip() for name in names}
    decision_id = text["id"].lower().lstrip("'").removeprefix(ID_GUARD)
    if not (decision_id.isascii() and decision_id.replace("-", "").replace("_", "").isalnum()):
        raise _BadRow("`id`: Expected the decision's id, as it was exported.")
    if not text["grounded"]:
        if text["expected_decision"]:
            raise _BadRow("`grounded`: It is needed beside `expected_decision`.")
        return decision_id, None
    try:
        grounded = as_boolean(text["grounded"])
    except ValueError as error:
        raise _BadRow(f"`grounded`: {error}") from None
    given = {
        "grounded": grounded,
        "reviewer": text["reviewer"] or reviewer,
        "expected_decision": text["expected_decision"].lower() or None,
        "note": text["note"].replace("\r\n", "\n") or None,
    }
    try:
        return decision_id, NewLabel.model_validate(given)
    except ValidationError as error:
        raise _BadRow(" ".join(f"`{fault['loc'][0]}`: {fault['msg']}." for fault in error.errors())) from None
