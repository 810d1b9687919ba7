"""A calibration and a replay, in words."""

from collections.abc import Iterator

from audit.calibration_run import Calibration
from audit.replay import Replay, Side
from gate.evaluation.tables import UNKNOWN, Table, decimal, interval, percent

_MOST_FLIPS = 20
_LABELS = {True: "grounded", False: "not grounded", None: ""}


def toml_lines(found: Calibration) -> str:
    """What to put in `gate.toml`."""
    name = found.policy if found.policy.isascii() and "." not in found.policy else f'"{found.policy}"'
    return f"[policies.{name}]\nthreshold = {found.threshold}"


def calibration_lines(found: Calibration) -> Iterator[str]:
    """The verdict."""
    target, confidence = (f"{share * 100:g}%" for share in (found.target, found.confidence))
    bound = f"a false-release rate of at most {target}, with {confidence} confidence"
    if found.certified:
        yield f"Certified: threshold {found.threshold} gives {bound}."
        yield (
            f"It releases {percent(found.release_share)} of the {found.labels} labelled answers. "
            f"Of the {found.released} released that are not abstentions, {found.bad} are bad."
        )
        yield f"This holds for scorer_version {found.scorer_version}, on traffic like these answers."
        yield f"\nIn gate.toml:\n\n{toml_lines(found)}"
        return
    yield f"Not certified: {found.labels} labels do not show {bound}."
    if found.reason == "too_many_bad":
        yield "Too many of the best-scored answers are bad. A looser target or a better scorer may be needed."
    yield f"It needs about {found.labels_needed} labels in all, if no further released answer is bad."


def calibration_notes(found: Calibration) -> Iterator[str]:
    """What the verdict rests on, and what it left out."""
    if found.skipped:
        yield f"Skipped answers count as bad: {found.skipped}. Label them to lift that."
    if found.unlabelled:
        yield (
            f"Not labelled yet: {found.unlabelled} of the sample. The result holds only if the labelled "
            "answers were taken in the order served, and not picked."
        )
    if found.thinned_out:
        yield f"Labels left out to match the lowest sample_rate: {found.thinned_out}. Try a later --since."
    if found.other_scorer:
        yield (
            f"Labels left out, as their scorer_version is not these settings': {found.other_scorer}. "
            "Run this with the gate's own settings, or label newer traffic."
        )
    if found.try_number and found.try_number > 1:
        yield f"Try {found.try_number} on these labels, so its error budget is {found.error_budget:.2g}."


def replay_tables(found: Replay) -> Iterator[Table]:
    """Both sides, then some of the flips."""
    counts = {"Released": "release", "Held": "hold", "Escalated": "escalate", "Review load": "review_load"}
    rows: list[tuple[str, ...]] = []
    for name, field in counts.items():
        before, after = getattr(found.before, field), getattr(found.after, field)
        rows.append((name, str(before), str(after), f"{after - before:+}"))
    names = ("False-release rate", "Its 95% interval", "Good answers withheld")
    rows += zip(names, _rates(found.before), _rates(found.after), ("", "", ""), strict=True)
    yield Table(
        f"{found.flipped} of {found.replayed} decisions would flip", ("", "Stored", "New", "Change"), rows
    )
    if latest := found.flips[-_MOST_FLIPS:]:
        title = (
            "Flips" if len(latest) == found.flipped else f"The latest {len(latest)} flips (--json has all)"
        )
        rows = [(f.id, f.policy, f.before, f.after, _LABELS[f.grounded], decimal(f.score)) for f in latest]
        yield Table(title, ("Decision", "Policy", "Stored", "New", "Label", "Score"), rows, 5)


def replay_notes(found: Replay) -> Iterator[str]:
    """What was left out."""
    if found.needs_eval:
        yield (
            f"Not replayed, because these settings have another scorer_version: {found.needs_eval}. "
            "Another verifier, judge, model or prompt changes the scores. Measure it with `gate eval`."
        )
    if found.unknown_policy:
        yield f"Not replayed, because these settings lack their policy: {found.unknown_policy}."
    if not (found.replayed or found.needs_eval or found.unknown_policy):
        yield "No stored decision matches. Check the filters, and GATE_REDIS_URL or GATE_DATA_DIR."


def _rates(side: Side) -> tuple[str, str, str]:
    bad, good = side.false_release, side.good_withheld
    return (
        f"{percent(bad.rate)} ({bad.bad}/{bad.labelled})" if bad.labelled else UNKNOWN,
        interval(bad),
        f"{percent(good.rate)} ({good.count}/{good.total})" if good.total else UNKNOWN,
    )
