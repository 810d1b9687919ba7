"""Passages that are a JSON record, or Python's printed form of one, read as `key: value` lines.

The standard parsers give no offsets, and evidence needs them, so this scans the tokens itself.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from gate.claims.bounds import Allowance
from gate.text.sentences import each_sentence, trim

Field = tuple[int, int, str]

_OPENS = re.compile(r"""\s*(?:\[\s*)?\{\s*["']""")
_TOKEN = re.compile(r"""\s*("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[{}\[\],:]|[^\s{}\[\],:"']+)""", re.DOTALL)
_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z][a-z])")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.))", re.DOTALL)
_CONSTANTS = {"true": "yes", "false": "no", "null": "unknown", "none": "unknown"}
# A record this short is one piece of evidence, so that its fields stay bound to each other.
_SMALL_RECORD = 240
_DEEPEST = 32


@dataclass
class _Level:
    key: str = ""
    label: str = ""
    first: int = 0
    parts: list[str] = field(default_factory=list)
    flat: bool = True


def record_fields(text: str, deadline: float) -> list[Field]:
    """`(start, end, statement)` for each field; empty unless the whole text is one record."""
    if not _OPENS.match(text):
        return []
    fields: list[Field] = []
    levels = [_Level()]
    allowance = Allowance(len(text), deadline)
    position = covered = 0
    while token := _TOKEN.match(text, position):
        position, value, level = token.end(), token[1], levels[-1]
        if value in "{[":
            level.flat = False
            label = " ".join(filter(None, (level.label, level.key)))[-80:]
            levels.append(_Level(label=label, first=len(fields)))
        elif value in "}]":
            levels.pop()
            _merge_small(level, fields)
        elif value not in ",:" and (colon := _TOKEN.match(text, position)) and colon[1] == ":":
            level.key = _WORD_BREAK.sub(" ", _unquoted(value))[:80]
        elif value not in ",:":
            for start, end, said in _value_pieces(text, token):
                level.parts.append(f"{level.key}: {said}" if level.key else said)
                # Each span starts where the last ended, so that the keys are in the evidence too.
                start = covered + len(text[covered:start]) - len(text[covered:start].lstrip(",}] \t\r\n"))
                fields.append((*trim(text, start, end), f"{level.label} {level.parts[-1]}".strip()))
                allowance.spend(fields[-1][2])
                covered = end
        if not 0 < len(levels) <= _DEEPEST:
            return []
    return fields if len(levels) == 1 and not text[position:].strip() else []


def _merge_small(level: _Level, fields: list[Field]) -> None:
    said = ", ".join(level.parts)
    if level.flat and level.parts and len(said) <= _SMALL_RECORD:
        whole = f"{level.label}: {said}" if level.label else said
        fields[level.first :] = [(fields[level.first][0], fields[-1][1], whole)]


def _value_pieces(text: str, token: re.Match[str]) -> Iterator[Field]:
    start, end = token.span(1)
    if end - start <= _SMALL_RECORD:
        yield start, end, _CONSTANTS.get(token[1].lower()) or _unquoted(token[1])
        return
    for first, last in each_sentence(text, start, end):
        yield first, last, _unquoted(text[first:last])


def _unquoted(value: str) -> str:
    def unescaped(match: re.Match[str]) -> str:
        if match[1]:
            return " " if match[1][0] in "dD" else chr(int(match[1], 16))
        return " " if match[2] in "nrt" else match[2]

    return _ESCAPE.sub(unescaped, value.strip("\"'"))
