"""Numbers as English writes them: `3,450.00`, `5 1/2`, `forty-five`, `twice`, `3rd`."""

import re

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
).split()
_CARDINALS = {word: n for n, word in enumerate(_SMALL)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_MULTIPLIERS = {
    "dozen": 12,
    "hundred": 100,
    "thousand": 1e3,
    "million": 1e6,
    "billion": 1e9,
    "trillion": 1e12,
}
_RANKS = {word: n for n, word in enumerate(_ORDINALS, 1)}
_LOOSE = _RANKS | {"once": 1, "single": 1, "half": 0.5, "double": 2}
_PERIODS = "minute hour day week fortnight month year".split()
_TIMES = {"twice": 2.0, "thrice": 3.0}

SCALES = _MULTIPLIERS | {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9}
NUMBER_WORDS = frozenset({*_CARDINALS, *_MULTIPLIERS, *_LOOSE, *_TIMES, *_PERIODS})

_UNITS_PLACE = rf"(?:[ -](?:{'|'.join(_SMALL[1:10])})\b|-(?:{'|'.join(_ORDINALS[:9])}))?"
_UNDER_100 = rf"(?:(?:{'|'.join(_TENS)}){_UNITS_PLACE}|{'|'.join(_SMALL)})\b"
_MULTIPLIER = rf"(?:{'|'.join(_MULTIPLIERS)})\b"
_PERIOD = rf"(?= (?:{'|'.join(_PERIODS)})\b)"
NUMBER = (
    r"(?:\d{1,3} )?\d{1,2}/\d{1,2}(?![\d/])|\d{1,3}(?:,\d{3}){1,9}(?:\.\d{1,30})?(?!\d)"
    r"|\d{1,3}(?:\.\d{3}){1,9},\d\d?(?!\d)"
    r"|\d{1,30}(?:\.\d{1,30}|,\d\d?(?![\d,])|(?:st|nd|rd|th)\b)?|(?<![\w.])\.\d{1,30}"
    rf"|(?:{_UNDER_100}|(?:half )?a(?= {_MULTIPLIER}))(?:[ -]{_MULTIPLIER}(?:(?: and)? "
    rf"{_UNDER_100})?){{0,4}}(?: and a half)?"
    rf"|half an?{_PERIOD}|an?{_PERIOD}|(?:{'|'.join([*_LOOSE, *_TIMES])})\b"
)


def read_number(said: str) -> tuple[tuple[float, ...], float, bool]:
    """Its possible amounts, the place of its last significant digit, and whether it is loose."""
    if said in _LOOSE or said in ("a", "an"):
        return (float(_LOOSE.get(said, 1)),), 0.0, True
    if said in _TIMES:
        return (_TIMES[said],), 0.0, True
    if said[0].isalpha():
        amount = _from_words(said)
        return (amount,), _step(f"{amount:.0f}"), said in ("one", "two", "three", "zero")
    if "/" in said:
        *whole, top, bottom = map(int, re.findall(r"\d+", said))
        return (sum(whole) + top / (bottom or 1),), 0.01, False
    digits = said.rstrip("stndrh")
    if re.search(r",\d\d?$", digits):
        digits = digits.replace(".", "").replace(",", ".")
    digits = digits.replace(",", "")
    return (float(digits),), _step(digits), False


def _step(digits: str) -> float:
    whole, _, decimals = digits.partition(".")
    return 10.0 ** (-len(decimals) if decimals else min(len(whole) - len(whole.rstrip("0")), len(whole) - 1))


def _from_words(said: str) -> float:
    if said in ("half a", "half an"):
        return 0.5
    total = group = 0.0
    for word in re.split("[ -]", said.removesuffix(" and a half")):
        if word in _CARDINALS or word in _RANKS:
            group += _CARDINALS.get(word) or _RANKS.get(word, 0)
        elif word == "half":
            group = 0.5
        elif word in _MULTIPLIERS:
            group = (group or 1) * _MULTIPLIERS[word]
            if _MULTIPLIERS[word] >= 1000:
                total, group = total + group, 0.0
    return total + group + (0.5 if said.endswith(" and a half") else 0)
