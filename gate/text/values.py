"""Finds the typed values in plain text: links, codes, dates, times and quantities."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from gate.text.clock import CLOCK_WORDS, TIME, read_time
from gate.text.numbers import NUMBER, NUMBER_WORDS, SCALES, read_number
from gate.text.units import CURRENCY_SIGNS, UNITS, Unit
from gate.text.words import word_set

Kind = Literal["link", "code", "date", "weekday", "time", "quantity"]


@dataclass(frozen=True, slots=True)
class Value:
    """A value at `start..end` of its text."""

    kind: Kind
    start: int
    end: int
    readings: tuple[str | float | tuple[int, int, int], ...]
    """More than one where the spelling is ambiguous. A date is (year, month, day), with 0 for "not given"."""
    unit: Unit | None = None
    noun: str = ""
    """The word after a quantity that has no unit: what it counts."""
    step: float = 0.0
    """The place of the last significant digit: how far it may have been rounded."""
    loose: bool = False
    """A small number word or an ordinal, which prose often uses without stating a figure."""
    per: str = ""
    """The period of a rate: `min` in "120 requests a minute"."""


_MONTHS = "january february march april may june july august september october november december".split()
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_MONTH = (
    "(?:"
    + "|".join(f"{name[:3]}(?:{name[3:]}|t?\\.?)" if name != "may" else name for name in _MONTHS)
    + ")(?![a-z])"
)
_SHORT_WEEKDAY = r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:days?)?\b)"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?(?![\w:]|[.,]\d{1,3}\b)"
_YEAR = r"(?:1[0-9]|20|21)\d\d\b"
_TO = r" ?(?:-|to|and|until) ?"
_TOP_LEVEL = "com|org|net|edu|gov|io|co|ai|dev|app|info|biz|example|test|uk|de|eu|fr|ru|cn|ly|me|xyz"

_VALUE = re.compile(
    rf"(?<![\w])(?:(?P<link>(?:[a-z]{{2,10}}://|www\.|mailto:|javascript:|data:\w+/)[^\s<>\"']+"
    rf"|[\w.+-]{{1,64}}@[\w-]+(?:\.[\w-]+)+"
    rf"|(?:[a-z0-9-]{{1,63}}\.){{1,5}}(?:{_TOP_LEVEL})\b(?:/[^\s<>\"']*)?)"
    rf"|(?P<iso>{_YEAR}-\d\d-\d\d)|(?P<slashed>\d\d?[/.]\d\d?[/.]{_YEAR})"
    rf"|(?P<date>(?:{_DAY}{_TO})?{_DAY}(?: of)? {_MONTH}(?:,? {_YEAR})?"
    rf"|{_MONTH} (?:the )?{_DAY}(?:{_TO}{_DAY}(?! {_MONTH}))?(?:,? {_YEAR})?"
    rf"|{_MONTH},? (?:of )?{_YEAR}|(?:{'|'.join(name for name in _MONTHS if name != 'may')}|(?<=in )may)\b)"
    rf"|(?P<day_range>{_SHORT_WEEKDAY} ?(?:-|to|through) ?{_SHORT_WEEKDAY})"
    rf"|(?P<weekday>{'|'.join(_WEEKDAYS)})s?\b"
    rf"|(?P<time>{TIME})|(?P<period>(?:q[1-4]|h[12])\b)|(?P<part_of_week>week(?:day|end))s?\b"
    r"|(?P<code>(?<!-)--[a-z][\w-]*|[a-z][a-z0-9]*(?:_[a-z0-9]+)+|v?\d+(?:\.\d+){2,}"
    r"|\+?\d{1,4}(?:-\d{3,4}){2,}|(?!(?:usd|eur|gbp|x|v)\d)[a-z]+\d[a-z0-9]*)"
    rf"|(?:(?P<sign>[{''.join(CURRENCY_SIGNS)}]|usd|eur|gbp|chf) ?)?(?P<number>{NUMBER}))"
    rf"|(?<=[a-z])(?:(?P<glued_sign>[$])|(?<=[\d\s]x)|(?<=\bv))(?P<glued>\d{{1,30}}(?:,\d{{3}}){{0,9}}"
    rf"(?:\.\d{{1,9}})?)|(?<=[^\x00-\x7f])(?P<wide>\d{{1,30}}(?:\.\d{{1,9}})?)"
)
_FOLLOWING = re.compile(
    r"(?:[ -]?(?P<scale>thousand|million|billion|trillion|bn|mn|k|(?<=\d)[mb])\b)?[ -]?(?P<rest>%|[€$£](?!\d)"
    r"|°? ?[a-zμ][a-zμ2/-]*(?: [a-z]+){0,2})?"
)
_PER = re.compile(
    r"(?: (?!and |or |for |within |in )[a-z-]+){0,3}?(?:(?: per | an? | each | every |/)"
    r"(?P<unit>second|sec|minute|min|hour|hr|day|week|month|mo|year|yr|annum)\b| (?P<adverb>hourly|daily"
    r"|weekly|monthly|yearly|annually))"
)
_PERIODS = {
    "annum": "yr",
    "hourly": "h",
    "daily": "d",
    "weekly": "wk",
    "monthly": "mo",
    "yearly": "yr",
    "annually": "yr",
}
_RANGE = re.compile(r" ?(?:-|to|and|or) ?[$€£]?")
_FILLER = re.compile(r"(?:more|full|whole|consecutive|further|additional|extra) ")
_MAY_HOLD = re.compile(r"[\d@_/]|--|\.[a-z]")
_TRIGGERS = (
    NUMBER_WORDS
    | {*_MONTHS, *_WEEKDAYS, *(f"{day}s" for day in _WEEKDAYS)}
    | CLOCK_WORDS
    | word_set("weekday weekdays weekend weekends mon tue wed thu fri sat sun")
)
# Links, codes and figures that are glued to a word can start anywhere.
_INTRICATE = re.compile(r"[@_]|--|[.:][a-z/]|[a-z][\d$]|www\.|(?:mailto|javascript|data):")
_OPENINGS = sorted({word[:3] for word in _TRIGGERS} | {"qua", "usd", "eur", "gbp", "chf"})
_VALUE_START = re.compile(rf"[\d+{''.join(CURRENCY_SIGNS)}]|\.(?=\d)|\b(?:an? |{'|'.join(_OPENINGS)})")


def may_hold_values(text: str, tokens: list[str]) -> bool:
    """A quick test that spares most sentences the full search."""
    return bool(_MAY_HOLD.search(text)) or not _TRIGGERS.isdisjoint(tokens)


def find_values(text: str) -> list[Value]:
    """The values of lower-case plain text, in order."""
    found: list[Value] = []
    for match in _matches(text):
        # In "14 days a month", "a month" is the rate's period and no value of its own.
        period = found and found[-1].per and match["number"] in ("a", "an")
        if not period and (not found or match.start() >= found[-1].end):
            found += _read(match, text)
    return _share_units(found, text)


def _matches(text: str) -> Iterator[re.Match[str]]:
    """As `_VALUE.finditer`, which is slow, but in ordinary prose it is tried only where a value can start."""
    if _INTRICATE.search(text):
        yield from _VALUE.finditer(text)
        return
    end = 0
    for start in _VALUE_START.finditer(text):
        if start.start() >= end and (match := _VALUE.match(text, start.start())):
            end = match.end()
            yield match


def _read(match: re.Match[str], text: str) -> Iterator[Value]:
    kind, said, span = match.lastgroup, match[0], match.span()
    if kind == "link":
        address = re.sub(r"^(?:https?://|mailto:)?(?:www\.)?", "", said).rstrip(".,;:!?)]/")
        yield Value("link", *span, (address,))
    elif kind == "code":
        yield Value("code", *span, (said.removeprefix("v") if said[1].isdigit() else said,))
    elif kind == "weekday":
        yield Value("weekday", *span, (match["weekday"],))
    elif kind == "day_range":
        days = [day[:3] for day in _WEEKDAYS]
        first, last = (days.index(day[:3]) for day in re.findall(_SHORT_WEEKDAY, said))
        between = tuple(_WEEKDAYS[day % 7] for day in range(first, first + (last - first) % 7 + 1))
        yield from (Value("weekday", *span, (day,)) for day in (between[0], between[-1]))
        yield Value("weekday", *span, between, loose=True)
    elif kind == "time":
        yield Value("time", *span, read_time(said))
    elif kind == "period":
        yield Value("quantity", *span, (float(said[1]),), noun="quarter" if said[0] == "q" else "half")
    elif kind == "part_of_week":
        yield Value("weekday", *span, tuple(_WEEKDAYS[5:] if "end" in said else _WEEKDAYS[:5]), loose=True)
    elif kind in ("iso", "slashed"):
        a, b, c = map(int, re.findall(r"\d+", said))
        yield Value("date", *span, ((a, b, c),) if kind == "iso" else ((c, a, b), (c, b, a)))
    elif kind == "date":
        month = next(number for number, name in enumerate(_MONTHS, 1) if name[:3] in said)
        numbers = [int(digits) for digits in re.findall(r"\d+", said)]
        year = numbers.pop() if numbers and numbers[-1] > 31 else 0
        for day in numbers or [0]:
            yield Value("date", *span, ((year, month, day),), loose=not day and not year)
    elif kind:
        yield _quantity(match, kind, text)


def _quantity(match: re.Match[str], group: str, text: str) -> Value:
    said, start, end = match[group], match.start(), match.end()
    amounts, step, loose = read_number(said)
    if (
        text[max(0, start - 2) : start] in ("-", " -", "(-")
        and said[0].isdigit()
        and not text[: max(0, start - 2)][-1:].isdigit()
    ):
        amounts = tuple(-amount for amount in amounts)
    sign = match["sign"] or match["glued_sign"]
    unit = CURRENCY_SIGNS.get(sign) or UNITS.get(sign) if sign else None
    following = _FOLLOWING.match(text, end)
    assert following  # every part of the pattern is optional
    scale, rest = following["scale"], following["rest"] or ""
    if scale == "m" and not unit and not UNITS.get(rest.partition(" ")[0]):
        scale, rest = None, "m"
    if scale:
        amounts, step, loose = tuple(a * SCALES[scale] for a in amounts), step * SCALES[scale], False
        end = following.end("scale")
    noun = ""
    if not unit and not said.endswith(("st", "second", "2nd", "rd", "th")):
        unit, length = _unit(rest)
        end = (
            (end + 1 if rest == "m" and following["scale"] else following.start("rest") + length)
            if unit
            else end
        )
        noun = "" if unit else rest.strip().partition(" ")[0]
    loose = loose and (not unit or said in ("a", "an"))
    return Value("quantity", start, end, amounts, unit, noun, step, loose, _period(text, end))


def _period(text: str, position: int) -> str:
    rate = _PER.match(text, position)
    said = rate["unit"] or rate["adverb"] if rate else ""
    return _PERIODS.get(said) or (UNITS[said].name if said else "")


def _unit(rest: str) -> tuple[Unit | None, int]:
    """The longest unit that `rest` starts with, and where it ends."""
    filler = _FILLER.match(rest)
    skip = filler.end() if filler else 0
    for end in reversed([gap.start() for gap in re.finditer(r"[ /-]|$", rest)]):
        if unit := UNITS.get(rest[skip:end]) or CURRENCY_SIGNS.get(rest[skip:end]):
            return unit, end
    return None, 0


def _share_units(found: list[Value], text: str) -> list[Value]:
    """In "5 to 10 kg" and "$5-10" both ends have the unit."""
    for place in range(len(found) - 1):
        low, high = found[place], found[place + 1]
        if low.kind == high.kind == "quantity" and _RANGE.fullmatch(text, low.end, high.start):
            if high.unit and not low.unit:
                found[place] = Value("quantity", low.start, low.end, low.readings, high.unit, step=low.step)
            elif (
                low.unit
                and low.unit.dimension == "money"
                and not high.unit
                and "-" in text[low.end : high.start]
            ):
                found[place + 1] = Value(
                    "quantity", high.start, high.end, high.readings, low.unit, step=high.step
                )
    return found
