"""Times of day: `21:15`, `9.15 pm`, `quarter past nine in the evening`, `noon`."""

import re

_HOURS = "one two three four five six seven eight nine ten eleven twelve".split()
_HOUR = rf"(?:\d\d?|{'|'.join(_HOURS)})"
_MERIDIEM = r"(?:[ap]\.?m\b|in the (?:morning|afternoon|evening)\b|at night\b)"
_OFFSETS = {"half past": 30, "quarter past": 15, "quarter to": -15}
_NAMED = {"noon": 720.0, "midday": 720.0, "midnight": 0.0}
_PARTS = re.compile(rf"({'|'.join(_OFFSETS)})? ?({_HOUR})(?:[:.](\d+))?(?::\d+)?(.*)")

CLOCK_WORDS = frozenset(_NAMED)
TIME = (
    rf"(?:{'|'.join(_OFFSETS)}) {_HOUR}\b(?: {_MERIDIEM})?|{_HOUR} o'clock(?: {_MERIDIEM})?"
    rf"|{_HOUR}(?:[:.][0-5]\d)? ?{_MERIDIEM}|\d\d?:[0-5]?\d(?::[0-5]\d)?(?!\d)"
    rf"|\d\d?(?= ?(?:-|to|and|until) ?\d\d?(?::\d\d)? ?{_MERIDIEM})|(?:{'|'.join(_NAMED)})\b"
)


def read_time(said: str) -> tuple[float, ...]:
    """Minutes after midnight. With no am or pm, `8:30` may be either."""
    parts = _PARTS.match(said)
    if parts is None:
        return (_NAMED[said],)
    offset, hour_said, minutes, rest = parts.groups()
    hour = _HOURS.index(hour_said) + 1 if hour_said in _HOURS else int(hour_said)
    if hour > 12 or hour_said[0] == "0":
        hours = [hour]
    elif re.search(_MERIDIEM, rest):
        hours = [hour % 12 + (0 if re.search(r"a\.?m|morning", rest) else 12)]
    else:
        hours = [hour, hour + 12]
    return tuple(float((hour * 60 + int(minutes or 0) + _OFFSETS.get(offset, 0)) % 1440) for hour in hours)
