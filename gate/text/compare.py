"""Whether two typed values mean the same, and whether they could be rival answers to one question."""

import math

from gate.text.units import SUBUNITS, UNITS, Unit
from gate.text.values import Value
from gate.text.words import stems

# Conversions between systems are quoted rounded: 350 °F as 175 °C, 30 days as a month, 1 GB as 1,024 MB.
_CONVERSION_SLACK = 0.03
_ROUNDING_SLACK = 0.1


def same(claimed: Value, given: Value, approximate: bool = False) -> bool:
    """Whether `given` states `claimed`. With `approximate`, the claim says "about" and may round."""
    if claimed.per and given.per and claimed.per != given.per:
        return False
    if claimed.kind == given.kind == "quantity":
        for a in claimed.readings:
            for b in given.readings:
                if type(a) is float and type(b) is float and _same_amount(a, claimed, b, given, approximate):
                    return True
        return _is_half(claimed) and _is_half(given)
    if claimed.kind == given.kind == "date":
        return any(_same_date(a, b) for a in claimed.readings for b in given.readings)
    if claimed.kind == given.kind == "link":
        # A site may be named without the page, never a page without its being given.
        return any(
            str(b) == a or str(b).startswith(f"{a}/") for a in claimed.readings for b in given.readings
        )
    if claimed.kind == given.kind:
        return not set(claimed.readings).isdisjoint(given.readings)
    if claimed.kind == "quantity" and not claimed.unit:
        return not set(claimed.readings).isdisjoint(_parts(given))
    return False


def rivals(claimed: Value, given: Value) -> bool:
    """Whether both measure the same sort of thing, so that one could stand where the other does."""
    if claimed.kind != given.kind or given.loose:
        return False
    if claimed.kind != "quantity":
        return True
    if claimed.unit and given.unit:
        return claimed.unit.dimension == given.unit.dimension
    return not claimed.unit and not given.unit and is_year(claimed) == is_year(given)


def counts_the_same(claimed: Value, given: Value) -> bool:
    """Whether rivals are plainly of one sort: bare numbers need the same noun after them."""
    if claimed.kind != "quantity" or claimed.unit or is_year(claimed):
        return claimed.kind not in ("link", "code")
    return stems([claimed.noun]) == stems([given.noun])


def is_year(value: Value) -> bool:
    """Whether a bare number reads as a year."""
    return not value.unit and value.end - value.start == 4 and any(1500 <= a <= 2100 for a in _amounts(value))


def _is_half(value: Value) -> bool:
    if value.readings == (50.0,):
        return value.unit == UNITS["%"]
    return value.loose and value.readings == (0.5,) and value.unit != UNITS["%"]


def _amounts(value: Value) -> list[float]:
    return [reading for reading in value.readings if isinstance(reading, float)]


def _parts(value: Value) -> set[float]:
    """The bare numbers that a date or a time states."""
    if value.kind == "time":
        return {minutes / 60 % 12 or 12 for minutes in _amounts(value)}
    return {
        float(part)
        for date in value.readings
        if isinstance(date, tuple)
        for part in (date[0], date[2])
        if part
    }


def _same_date(claimed: object, given: object) -> bool:
    assert isinstance(claimed, tuple) and isinstance(given, tuple)
    # The year is often stated once for a whole passage, so it is checked as a number of its own.
    same_year = not claimed[0] or not given[0] or claimed[0] == given[0]
    return bool(same_year and claimed[1] == given[1] and claimed[2] in (0, given[2]))


def _same_amount(a: float, claimed: Value, b: float, given: Value, approximate: bool) -> bool:
    slack = min(claimed.step, abs(a) * _ROUNDING_SLACK) if approximate else 0.0
    ours, theirs = claimed.unit, given.unit
    if ours and theirs and ours.name != theirs.name:
        converted = _convert(b, theirs, ours)
        if converted is None:
            return False
        exact = ours.dimension == "money" or (
            _is_power_of_ten(theirs.factor / (ours.factor or 1)) and ours.dimension != "data"
        )
        b, slack = converted, slack if exact else max(slack, abs(a) * _CONVERSION_SLACK)
        if ours.dimension == "duration" and not {ours.name, theirs.name} & {"mo", "yr"} and not approximate:
            slack = 0.0
    return math.isclose(a, b, rel_tol=1e-12, abs_tol=slack)


def _convert(amount: float, source: Unit, target: Unit) -> float | None:
    names = (source.name, target.name)
    if set(names) == {"lb", "gbp"}:  # "pounds" is either
        return amount
    if names in SUBUNITS or names in (("basis point", "percentage point"), ("basis point", "%")):
        return amount / 100
    if names[::-1] in SUBUNITS or names[::-1] == ("basis point", "percentage point"):
        return amount * 100
    if source.dimension != target.dimension or not source.factor or not target.factor:
        return None
    if set(names) == {"business day", "calendar day"}:
        return None
    return (amount * source.factor + source.offset - target.offset) / target.factor


def _is_power_of_ten(ratio: float) -> bool:
    return ratio > 0 and math.isclose(math.log10(ratio), round(math.log10(ratio)), abs_tol=1e-9)
