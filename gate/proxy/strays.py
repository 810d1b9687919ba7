"""Finds text in the fields of a response that are not its answer."""

import re
from collections.abc import Iterable, Iterator

from gate.proxy.reading import Json

_LABEL = re.compile(r"[!-~]*")
_OF_WORDS = re.compile(r"^(content|text|message)$|reasoning|thinking|thought(?!_signature)")
_SENTENCE_END = re.compile(r"[.!?]\s+|[\n。！？]")
_NOT_A_WORD = re.compile(r"[\W_]+")
# Shorter runs of letters and digits turn up by chance.
_LEAST_QUOTE = 16
_MOST_COPIES = 100


def is_label(value: object) -> bool:
    """Whether it is a string such as an id, a model's name or a status: ASCII, with no spaces."""
    return isinstance(value, str) and bool(_LABEL.fullmatch(value))


def labels(found: Json, *keys: str) -> Json:
    """Those of these fields that hold a label or a number."""
    return {key: found[key] for key in keys if is_label(found.get(key)) or type(found.get(key)) is int}


def numbers(value: object, depth: int = 3) -> Json:
    """The counts in an object such as `usage`, and nothing else of it."""
    if not isinstance(value, dict) or not depth:
        return {}
    return {
        key: numbers(child, depth - 1) if isinstance(child, dict) else child
        for key, child in value.items()
        if is_label(key) and isinstance(child, dict | int | float)
    }


def strings(value: object) -> Iterator[tuple[str, bool]]:
    """Every key and string in it, each with whether it lies under a name that is given to words."""
    pending = [(value, False)]
    while pending:
        node, wordy = pending.pop()
        if isinstance(node, str):
            yield node, wordy
        elif isinstance(node, list):
            pending += ((child, wordy) for child in node)
        elif isinstance(node, dict):
            yield from ((key, False) for key in node)
            pending += ((child, wordy or bool(_OF_WORDS.search(key))) for key, child in node.items())


def holds_text(value: object, judged: Iterable[str]) -> bool:
    """Whether it holds words other than copies of the judged answers."""
    found = {text for text, wordy in strings(value) if text and (wordy or not is_label(text))}
    whole = "\0".join(judged)
    return len(found) > _MOST_COPIES or any(text not in whole for text in found)


def quotes(value: object, answer: str) -> bool:
    """Whether it repeats a sentence of the answer, whatever the case, spacing and punctuation."""
    held = "\0".join(_letters(text) for text, _ in strings(value))
    sentences = {_letters(sentence) for sentence in (answer, *_SENTENCE_END.split(answer))}
    return any(len(sentence) >= _LEAST_QUOTE and sentence in held for sentence in sentences)


def _letters(text: str) -> str:
    return _NOT_A_WORD.sub("", text).casefold()
