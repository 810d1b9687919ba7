"""Clauses that only decline: "I don't know", "The passages do not mention the fee".

A refusal goes unchecked, and its topic is free text. So the topic may hold no statement, no figure that the
query lacks, and words of its own only where the grammar makes them a topic.
"""

import re

from gate.claims.framing import ATTRIBUTION, REPORTED, SOURCE
from gate.text.words import AUXILIARIES, FUNCTION_WORDS, QUESTION_WORDS, spelled_out, stems, word_set, words

_TELL = (
    r"(?:say|mention|cover|contain|provide|include|specify|state|address|discuss|give|offer|explain|answer"
    r"|describe|list|indicate|have)"
)
_HEDGE = r"(?:(?:explicitly|specifically|directly|clearly|seem to|appear to|actually) )?"
_REFUSAL = re.compile(
    r"(?P<opening>i (?:do not know|am not (?:sure|certain)|have no (?:information|details|data)"
    r"|do not (?:have|see) (?:(?:any|enough|that|this|the|sufficient|specific) )*(?:information|details|data"
    r"|answer|context))"
    r"|(?:(?:i|we) (?:(?:can|could|did) not|(?:am|are|was|were) (?:unable|not able) to)|unable to|can not"
    r"|it is (?:not possible|impossible) to)"
    r" (?:answer|find|see|determine|say|tell|confirm|locate|verify|help|(?:provide"
    r"|give)(?: you)?(?= (?:\w+ ){0,3}(?:answer|information)))"
    rf"|{SOURCE} (?:(?:do|does|did) not {_HEDGE}{_TELL}|{_TELL}s? (?:nothing|no))"
    rf"|(?:none|neither) of {SOURCE} {_HEDGE}{_TELL}s?"
    r"|(?:(?:more|further|additional) (?:context|information) (?:is|would be) (?:needed|required))"
    rf"|the (?:report|policy|notes|manual|guide|page|leaflet) (?:do|does) not {_HEDGE}(?:say|mention|state"
    r"|specify)"
    r"|nothing (?:is (?:said|mentioned|stated)|here (?:says|mentions)|i found (?:says|mentions))"
    r"|(?:there is )?(?:no|not enough|insufficient) (?:(?:specific|relevant|direct|clear"
    r"|further) )?(?:information|mention)"
    r"(?: (?:is |was )?(?:provided|given|available|found))?"
    rf"|(?:(?:that|this|it)(?: information)? is )?not {_HEDGE}(?:{REPORTED}|specified|covered) in {SOURCE}"
    r")\b(?P<topic>.*)"
)
_QUESTION_WORDS = QUESTION_WORDS | {"whether", "if"}
_ASSERTING_LINKS = word_set(
    "but because since although though so therefore however instead besides except despite as"
)
_BREAK_IN_TOPIC = re.compile(
    r"[:;(—]| - |\b(?:that|which|and (?:it|they|you|the))\b (?!question|topic|information|based|in |from )\w"
    r"|other than|beyond|apart from"
)
_FIGURE = re.compile(r"[^\s,.?!]*(?:\d|://|www\.|@)[^\s,?!]*")
_MOST_TOPIC_WORDS = 25
_SIGN_OFF = re.compile(rf"\b(?:{ATTRIBUTION}|(?:in|from|with|using) {SOURCE})\b")

# Whatever follows these is a topic. "Do not contain lead" and "can not find a lower price" state facts.
_OF_SAYING = re.compile(
    r"\b(?:mention|specify|state|address|discuss|explain|describe|indicate|list|answer|determine)s?$"
    r"|^(?!i |we |it |can |unable ).* (?:say|cover|provide|give|offer)s?(?: nothing| no)?$"
    r"|\b(?:passage|context|excerpt)s?\b"
)
# These open plain statements too: "No information leaves your device", "We can not verify accounts by phone".
_AMBIGUOUS = re.compile(r"we |(?:there is )?(?:no|not enough|insufficient) (?:\w+ )?information|.* help$")
_NAMES_TOPIC = _QUESTION_WORDS | word_set("about on regarding concerning related pertaining of for to with")
_ABOUT_KNOWING = word_set("""
    information info details detail data answer answers mention mentions reference references evidence
    guidance instructions steps explanation description definition comparison context question query request
    topic subject anything something enough sufficient specific specifically explicit explicitly exact
    exactly clear direct directly definitive definitively complete comprehensive detailed relevant reliable
    accurate accurately precise necessary needed required requested further additional available provided
    given mentioned found sure certain certainty fully step alone brief short straightforward solely
    """)
_NO_SUBJECT = FUNCTION_WORDS | _NAMES_TOPIC | _ABOUT_KNOWING
_PRESUPPOSING = word_set("why your our already")


def opens_with_refusal(statement: str) -> bool:
    """Whether it starts by declining, whatever follows."""
    return _REFUSAL.match(spelled_out(statement)) is not None


def is_one_refusal(statement: str) -> bool:
    """Whether it declines, with no second clause after its topic."""
    opening, topic = _parts(statement)
    return bool(opening) and _is_bare_topic(topic, "")


def only_declines(statement: str, query: str) -> bool:
    """Whether it declines and says nothing besides."""
    opening, topic = _parts(statement)
    return bool(opening) and _is_bare_topic(topic, query) and _adds_nothing(opening, words(topic), query)


def _parts(statement: str) -> tuple[str, str]:
    refusal = _REFUSAL.match(spelled_out(statement).lstrip("(\"'").rstrip(".!:)\"' "))
    return (refusal["opening"], _SIGN_OFF.sub("", refusal["topic"])) if refusal else ("", "")


def _adds_nothing(opening: str, topic: list[str], query: str) -> bool:
    asked = set(stems(words(query)))
    content = [place for place, word in enumerate(topic) if word not in _NO_SUBJECT]
    new = [place for place in content if stems([topic[place]])[0] not in asked]
    if not content or not (new or _AMBIGUOUS.match(opening)):
        return True
    # "I don't know when your replacement will arrive" promises one.
    if new and (_PRESUPPOSING.intersection(topic[: new[-1]]) or _addresses_reader(topic[new[0] :])):
        return False
    named = topic[: new[0] if new else content[0]]
    return bool(_OF_SAYING.search(opening) or _NAMES_TOPIC.intersection(named))


def _addresses_reader(topic: list[str]) -> bool:
    """As in "the free warranty you get", but not "the warranty, or how you claim it"."""
    return "you" in topic and _QUESTION_WORDS.isdisjoint(topic[: topic.index("you")])


def _is_bare_topic(topic: str, query: str) -> bool:
    tokens = words(topic.replace("such as", "like"))
    if (
        len(tokens) > _MOST_TOPIC_WORDS
        or _BREAK_IN_TOPIC.search(topic)
        or _ASSERTING_LINKS.intersection(tokens)
    ):
        return False
    if "," in topic.rstrip(", ") and not re.search(r", (?:[\w' -]+ )?or ", topic):
        return False
    if not set(words(" ".join(_FIGURE.findall(topic)))) <= set(words(query)):
        return False
    # "Whether it is open" asks. "It is open" tells.
    asking = next((place for place, token in enumerate(tokens) if token in _QUESTION_WORDS), len(tokens))
    return not AUXILIARIES.intersection(tokens[:asking])
