"""Checks on what an LLM wrote. Each returns the first fault, or None for text that may be shown."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Literal

Fault = Literal[
    "empty",
    "too_long",
    "markup",
    "banned_phrase",
    "not_one_sentence",
    "hedged",
    "invented_number",
    "other_component",
    "no_component",
    "jargon",
    "not_a_question",
    "not_a_refusal",
    "new_words",
]

RECOMMENDATION_WORDS = 49
EXPLANATION_WORDS = 30
_QUESTION_WORDS = 30
# Bounds text that has few spaces, which a count of words would pass at any length.
_CHARACTERS_PER_WORD = 12

_MARKUP = re.compile(r"://|\bwww\.|\w@\w|</?[a-z!]|\]\(|\*\*|```", re.IGNORECASE)
_NEXT_SENTENCE = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?][\"')]?\s+\S")
# "Appears" is no hedge here: it is the honest word for what a corpus lacks.
_HEDGE = re.compile(
    r"\b(?:may|might|could|maybe|perhaps|possibl[ey]|probabl[ey]|potentially|presumably|likely|arguably"
    r"|seem(?:s|ingly)?|consider|i (?:think|believe|guess|suspect)|not sure)\b"
)
_JARGON = re.compile(r"\b(?:entrop|cosine|centroid|embedding|vector|logarithm|exponential|jaccard)|\w_\w")
_DIGITS = re.compile(r"((?<!\w)-)?(\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)( ?%| ?per ?cent)?")
_NUMBER_WORDS = {
    **{word: n for n, word in enumerate("two three four five six seven eight nine ten".split(), 2)},
    **{"zero": 0, "half": 0.5, "halve": 0.5, "twice": 2, "double": 2, "triple": 3},
}
_LARGE_NUMBER = re.compile(
    r"\b(?:eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|(?:dozen|hundred|thousand|million|third|quarter|fifth|tenth)s?)\b"
)
# Parts of a pipeline that advice can point at, each with its usual names.
_COMPONENTS = tuple(
    re.compile(rf"\b(?:{names})")
    for names in (
        r"re ?rank|cross encoder",
        r"embedding|embedder",
        r"chunk(?:ing|er)|chunk (?:size|boundar|overlap)|(?:larger|smaller|overlapping) chunks|splitter",
        r"top k\b|fewer (?:passages|chunks)",
        r"(?:similarity|score) (?:threshold|cutoff)",
        r"prompt",
        r"knowledge base|corpus",
        r"vector (?:database|db|store|index)|re ?index",
        r"hybrid search|keyword search|bm25",
        r"rephras|reword|query (?:phrasing|rewrit|expansion)|rewrite the query",
        r"fine ?tun|retrain|(?:larger|bigger|stronger|different|another) (?:language )?(?:model|llm)",
        r"temperature",
        r"context window",
        r"cach(?:e|ing)\b",
        r"tokeni[sz]er",
        r"judge\b|verifier",
        r"screen|guardrail",
    )
)


def text_fault(text: str, most_words: int, banned: Sequence[str]) -> Fault | None:
    """What no shown text may be: empty, long, marked up, or holding a phrase that the operator banned."""
    if not any(char.isalnum() for char in text):
        return "empty"
    if len(text.split()) > most_words or len(text) > most_words * _CHARACTERS_PER_WORD:
        return "too_long"
    if _MARKUP.search(text) or any(unicodedata.category(char) in ("Cc", "Cf") for char in text):
        return "markup"
    said = _folded(text)
    return "banned_phrase" if any(_holds(said, _folded(phrase)) for phrase in banned) else None


def recommendation_fault(
    text: str, *, component: str, supplied: str, numbers: Iterable[float], banned: Sequence[str]
) -> Fault | None:
    """`supplied` is all the words of the rule, and `numbers` the values that the LLM was given."""
    if fault := text_fault(text, RECOMMENDATION_WORDS, banned):
        return fault
    said, given = _folded(text), _folded(supplied)
    faults: dict[Fault, object] = {
        "not_one_sentence": _NEXT_SENTENCE.search(text) or text.endswith("?"),
        "hedged": _HEDGE.search(said),
        "invented_number": _invents_number(text, [*numbers, *_numbers_in(supplied)]),
        "other_component": any(part.search(said) and not part.search(given) for part in _COMPONENTS),
        "no_component": component and not _names(said, _folded(component)),
    }
    return next((fault for fault, found in faults.items() if found), None)


def explanation_fault(text: str, numbers: Iterable[float], banned: Sequence[str]) -> Fault | None:
    """`numbers` are those of this one signal, so that another's value cannot pass for its own."""
    if fault := text_fault(text, EXPLANATION_WORDS, banned):
        return fault
    if _JARGON.search(text.lower()):
        return "jargon"
    return "invented_number" if _invents_number(text, list(numbers)) else None


def question_fault(text: str, banned: Sequence[str]) -> Fault | None:
    """A suggested question is one short question."""
    if fault := text_fault(text, _QUESTION_WORDS, banned):
        return fault
    return None if text.endswith(("?", "？", "؟")) else "not_a_question"


def _folded(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return " ".join(re.sub(r"[-_‐–]", " ", text).split())


def _holds(said: str, phrase: str) -> bool:
    """As whole words, in scripts that have them."""
    return bool(phrase and re.search(rf"(?<![a-z0-9]){re.escape(phrase)}(?![a-z0-9])", said))


def _names(said: str, component: str) -> bool:
    # Five letters let "chunks" name "chunking", and "retriever" name "retrieval".
    starts = [word[:5] for word in re.findall(r"[a-z]{3,}", component) if word not in ("and", "the")]
    return any(re.search(rf"\b{start}", said) for start in starts)


def _numbers_in(text: str) -> list[float]:
    return [float(found[2].replace(",", "")) for found in _DIGITS.finditer(text)]


def _invents_number(text: str, given: Sequence[float]) -> bool:
    """A number is given if a given one rounds to it, as it is or as a percentage."""
    text = unicodedata.normalize("NFKC", text).lower().replace("−", "-")
    for sign, digits, percent in _DIGITS.findall(text):
        decimals = len(digits.partition(".")[2])
        # "Top-k of 1" is no rounding of 0.6: only a percentage or a large number may lose all its decimals.
        value, scale = float(sign + digits.replace(",", "")), 100 if percent else 1
        slack = 0.5 * 10**-decimals if decimals or percent or abs(value) >= 10 else 0
        if not any(abs(number * scale - value) <= slack + 1e-9 for number in given):
            return True
    spelt = (_NUMBER_WORDS[word] for word in re.findall(r"[a-z]+", text) if word in _NUMBER_WORDS)
    return bool(_LARGE_NUMBER.search(text)) or any(number not in given for number in spelt)
