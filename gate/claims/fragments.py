"""Fragments such as "Yes." or "Thursday", which mean something only beside the query."""

import re

from gate.text.words import AUXILIARIES, FUNCTION_WORDS, QUESTION_WORDS, plain, word_set, words

_YES = re.compile(
    r"(?:yes|yep|yeah|correct|true|sure|of course|absolutely|certainly|definitely|that is right)"
)
_NO = re.compile(r"(?:no|nope|false|incorrect|never|not yet|not at all|absolutely not|of course not)")
_ECHO = re.compile(
    rf"(?: ?(?:it|they|you|there|he|she|we) (?:{'|'.join(sorted(AUXILIARIES))})( not)?(?: yet)?)?"
)
_REQUEST = re.compile(
    r"(?:can|could|would|will|do) you (?:please )?(?:tell|explain|help|show|give|list|describe|know|provide"
    r"|summari[sz]e)\b"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[,;:]\s+(?=(?:is|are|can|do|does|did|will|should)\s)")
CONDITIONAL = re.compile(
    r"(?:(?:yes|no|not)[*_]*[,:]? (?:but )?|(?=only ))(?=(?:only )?(?:if|when|unless|provided|as long as"
    r"|once|until)\b)",
    re.IGNORECASE,
)
_TAG = re.compile(r"(?:,? (?:right|correct|yes|no))?\?+$")
_PRONOUNS = word_set("i we you it they he she there this that")
_TO_READER = {
    "i": "you",
    "we": "you",
    "my": "your",
    "our": "your",
    "me": "you",
    "us": "you",
    "am": "are",
    "any": "",
}
_MOST_FRAGMENT_WORDS = 4
_LONGEST_QUESTION = 300


def polar_question(query: str) -> list[str] | None:
    """The words of the query's yes-or-no question, if it asks one."""
    for sentence in reversed(_SENTENCE_END.split(plain(query))):
        tokens = words(sentence)
        if len(sentence.rstrip("?.! ").split()) < 3:
            continue
        if len(tokens) > 2 and len(sentence) <= _LONGEST_QUESTION and tokens[0] in AUXILIARIES:
            return None if _REQUEST.match(" ".join(tokens)) else sentence.rstrip("?.! ").split()
        if sentence.endswith("?") and len(tokens) < 40 and QUESTION_WORDS.isdisjoint(tokens):
            return ["do", *_TAG.sub("", sentence).split()]
    return None


def _polarity(statement: str) -> bool | None:
    """True for a bare yes, False for a bare no, None for anything else."""
    text = " ".join(words(statement))
    for pattern, affirms in ((_YES, True), (_NO, False)):
        if (opening := pattern.match(text)) and (echo := _ECHO.fullmatch(text, opening.end())):
            return affirms and not echo[1]
    echo = _ECHO.fullmatch(text)
    return not echo[1] if echo and text else None


def polar_statement(statement: str, question: list[str]) -> str | None:
    """What "No." or "Yes, if it is encrypted" asserts in reply to the question. None for any other reply."""
    if (bare := _polarity(statement)) is not None:
        return _as_statement(question, bare)
    opening = CONDITIONAL.match(statement)
    if opening is None:
        return None
    affirms = not statement.lower().startswith("no")
    return f"{_as_statement(question, affirms)[:-1]} {statement[opening.end() :]}"


def _as_statement(question: list[str], affirms: bool) -> str:
    """What a yes or a no to the question asserts: "Can I park?" gives "you can not park"."""
    verb = "".join(words(question[0])[:1])
    rest = [_TO_READER.get(word.lower(), word) for word in question[1:]]
    if verb in ("do", "does", "did") and rest[0].lower() not in _PRONOUNS:
        parts = ["" if affirms else "it is not true that", *rest]
    else:
        cut = _subject_length(rest, verb)
        verb = "" if affirms and verb == "do" else _TO_READER.get(verb, verb)
        parts = [*rest[:cut], verb, "" if affirms else "not", *rest[cut:]]
    return " ".join(filter(None, parts)) + "."


def _subject_length(rest: list[str], verb: str) -> int:
    """A guess, without a parser. A wrong one garbles the word order but keeps every word."""
    if rest[0].lower() in _PRONOUNS:
        return 1
    least = 2 if rest[0].lower() in FUNCTION_WORDS else 1
    ends = (
        n for n in range(least, len(rest)) if rest[n] in FUNCTION_WORDS or rest[n].endswith(("ed", "able"))
    )
    if verb in ("is", "are", "was", "were", "has", "have"):
        return next(ends, len(rest) - 1)
    return next((n for n in range(least, len(rest)) if rest[n].islower()), least)


def is_fragment(statement: str) -> bool:
    """Too short to be a sentence."""
    tokens = words(statement)
    return len(tokens) <= _MOST_FRAGMENT_WORDS and not AUXILIARIES.intersection(tokens)
