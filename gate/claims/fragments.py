"""Fragments such as "Yes." or "Thursday", which mean something only beside the query."""

import re

from gate.text.words import AUXILIARIES, QUESTION_WORDS, plain, word_set, words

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
        if len(tokens) > 2 and len(sentence) <= _LONGEST_QUESTION and tokens[0] in AUXILIARIES:
            return None if _REQUEST.match(" ".join(tokens)) else sentence.rstrip("?.! ").split()
        if sentence.endswith("?") and 2 < len(tokens) < 40 and QUESTION_WORDS.isdisjoint(tokens):
            return ["do", *_TAG.sub("", sentence).split()]
    return None


def polarity(statement: str) -> bool | None:
    """True for a bare yes, False for a bare no, None for anything else."""
    text = " ".join(words(statement))
    for pattern, affirms in ((_YES, True), (_NO, False)):
        if (opening := pattern.match(text)) and (echo := _ECHO.fullmatch(text, opening.end())):
            return affirms and not echo[1]
    echo = _ECHO.fullmatch(text)
    return not echo[1] if echo and text else None


def as_statement(question: list[str], affirms: bool) -> str:
    """What a yes or a no to the question asserts: "Can I park?" gives "you can not park"."""
    verb, subject, *rest = [_TO_READER.get(word.lower(), word) for word in question] + [""]
    verb = "".join(words(verb)[:1])
    if subject.lower() in _PRONOUNS:
        parts = [subject, "" if affirms and verb == "do" else verb, "" if affirms else "not", *rest]
    else:
        # Where the subject ends is not known without a parser, so the verb stays out.
        parts = ["" if affirms else "it is not true that", subject, *rest]
    return " ".join(filter(None, parts)) + "."


def is_fragment(statement: str) -> bool:
    """Too short to be a sentence."""
    tokens = words(statement)
    return len(tokens) <= _MOST_FRAGMENT_WORDS and not AUXILIARIES.intersection(tokens)
