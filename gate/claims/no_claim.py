"""Text that asserts nothing: greetings, bare lead-ins and refusals.

Every pattern here lets text through unchecked, so each matches a whole clause from a closed vocabulary.
The one open slot, the topic of a refusal, may hold no statement and no figure that the query lacks.
"""

import re

from gate.text.words import (
    AUXILIARIES,
    FUNCTION_WORDS,
    NEGATIONS,
    QUESTION_WORDS,
    spelled_out,
    word_set,
    words,
)

_SOURCE = (
    r"(?:(?:the|these|those|this|my|your|our|any of the) )?"
    r"(?:(?:given|provided|available|above|retrieved|supplied|three|other) ){0,2}"
    r"(?:passages?|documents?|documentation|docs|(?:pieces of )?contexts?|sources?|texts?|information"
    r"|excerpts?"
    r"|articles?|search results|knowledge base)"
    r"(?: (?:that )?(?:provided|given|above|available(?: to me)?|i have(?: access to)?|i found"
    r"|you (?:provided|gave me|shared)))?"
    r"(?: (?:provided |given )?in the (?:given |provided )?(?:passages?|contexts?|documents?))?"
)
_REPORTED = (
    r"(?:mentioned|stated|described|noted|suggested|explained|outlined|indicated|shown|provided|discussed)"
)
_ATTRIBUTION = (
    rf"(?:based (?:solely |only )?(?:on|upon)|according to|as per|as {_REPORTED} (?:in|by)) {_SOURCE}"
)
_SAYS_THAT = (
    rf"{_SOURCE} (?:also |only |do |does |further )?"
    r"(?:state|say|mention|note|suggest|indicate|explain|emphasi[sz]e|highlight|add|report"
    r"|show)s?(?: that\s+|:\s*)"
)
_CONNECTIVE = (
    r"however|therefore|thus|so|also|additionally|furthermore|moreover|overall|finally|specifically"
    r"|similarly|alternatively"
    r"|in (?:addition|summary|short|conclusion|contrast)|on the other hand|to summari[sz]e|for (?:example"
    r"|instance)"
    r"|unfortunately|sorry|i(?:'m| am) sorry|i apologi[sz]e|hello|hi|okay|well|sure|certainly|of course"
    r"|to answer (?:your|the) question"
)
_OPENING = re.compile(
    rf"^(?:(?:{_CONNECTIVE})\s*[,:]\s*|(?:and|but|while|whereas|though|although)\s+|step \d{{1,2}}\s*[:.-]\s*"
    r"|according to the (?:policy|contract|agreement|manual|guide|report|handbook|terms|leaflet),\s*"
    rf"|(?:{_ATTRIBUTION}|(?:from|in|per) {_SOURCE}|the passage|(?:short |final )?answer|note)\s*[,:]\s*"
    rf"|{_SAYS_THAT}"
    r"|(?:please )?note that\s+|it(?:'s| is) (?:also )?(?:important to note|worth noting) that\s+"
    r"|i(?:'m| am) afraid (?:that )?|the answer(?: to (?:the|your) question)? is(?::| that)\s*)+",
    re.IGNORECASE,
)
_ASIDE = re.compile(rf"(?:^|,? ){_ATTRIBUTION}(?=[,.:!)]|$)|(?<=[:,] ){_SAYS_THAT}", re.IGNORECASE)

_NAMES_SOURCE = re.compile("passage|doc|text|source|information|excerpt|article|results|knowledge")

_COURTESY = re.compile(
    r"(?:(?:hello|hi(?: there)?|hey|okay|ok|sure(?: thing)?|certainly|of course|absolutely|sorry|no problem"
    r"|cheers"
    r"|good (?:morning|afternoon|evening|luck|question)|(?:that is a )?great question|you are welcome"
    r"|that is it"
    r"|i am sorry(?: to hear that| about that)?|i apologi[sz]e(?: for (?:the|any) (?:confusion"
    r"|inconvenience))?"
    r"|(?:thanks|thank you)(?: for (?:asking|reaching out|getting in touch|(?:your|the) (?:question"
    r"|patience)))?"
    r"|(?:i (?:am|would be|will be) )?(?:happy|glad) to (?:help|assist)(?: you)?(?: with (?:that|this))?"
    r"|i can (?:help|assist)(?: you)?(?: with (?:that|this))?"
    r"|(?:i )?hope (?:this|that|it)(?: information| answer)? (?:helps|is helpful"
    r"|answers your question)(?: you)?"
    r"|enjoy(?: (?:your|the) \w+(?: off)?)?|have an? (?:good|great|nice|safe|lovely|pleasant|wonderful) \w+"
    r"|sorry (?:to hear|about) that|(?:i )?hope (?:you (?:feel better|enjoy it)|it goes well"
    r"|that (?:clears|sorts) (?:it|things) (?:up|out))(?: soon)?"
    r"|all the best|take care|get well soon|welcome aboard|good luck with (?:it|that|(?:your|the) \w+)"
    r"|safe travels|happy [a-z]+ing|(?:best|kind) regards"
    r"|(?:please |just )?(?:let me know|feel free to (?:ask|reach out)|do not hesitate to (?:ask|reach out))"
    r"|if (?:you (?:have|need|would like)|there is) (?:any |anything )?(?:(?:further|other|more|additional"
    r"|else) ?)?"
    r"(?:questions|help|assistance|information|details|clarification|i can help(?: you)? with)?|or concerns"
    r"|is there anything else(?: (?:i can help(?: you)? with|you would like to know))?"
    r"|how (?:can|may) i (?:help|assist)(?: you)?(?: today)?"
    r"|(?:could|can) you (?:please )?(?:clarify|rephrase|provide more (?:details|context"
    r"|information))(?: (?:your|the) question)?"
    r")(?: |$)){1,5}"
)
_LEAD_IN_WORDS = (FUNCTION_WORDS - NEGATIONS - word_set("all only every must")) | word_set("""
    answer answers question questions brief briefly short quick summary overview steps step instructions
    follow follows following below details information key main points options ways general need know
    found list explanation example examples conclusion note notes sources source references passage
    passages given provided based context tips ingredients directions method breakdown works happens
    according
    """)

_TELL = (
    r"(?:say|mention|cover|contain|provide|include|specify|state|address|discuss|give|offer|explain|answer"
    r"|describe|list|indicate|have)"
)
_HEDGE = r"(?:(?:explicitly|specifically|directly|clearly|seem to|appear to|actually) )?"
_REFUSAL = re.compile(
    r"(?:i (?:do not know|am not (?:sure|certain)|have no (?:information|details|data)"
    r"|do not (?:have|see) (?:(?:any|enough|that|this|the|sufficient|specific) )*(?:information|details|data"
    r"|answer|context))"
    r"|(?:(?:i|we) (?:(?:can|could|did) not|(?:am|are|was|were) (?:unable|not able) to)|unable to|can not"
    r"|it is (?:not possible|impossible) to)"
    r" (?:answer|find|see|determine|say|tell|confirm|locate|verify|help|(?:provide"
    r"|give)(?: you)?(?= (?:\w+ ){0,3}(?:answer|information)))"
    rf"|{_SOURCE} (?:(?:do|does|did) not {_HEDGE}{_TELL}|{_TELL}s? (?:nothing|no))"
    rf"|(?:none|neither) of {_SOURCE} {_HEDGE}{_TELL}s?"
    r"|(?:(?:more|further|additional) (?:context|information) (?:is|would be) (?:needed|required))"
    rf"|the (?:report|policy|notes|manual|guide|page|leaflet) (?:do|does) not {_HEDGE}(?:say|mention|state"
    r"|specify)"
    r"|nothing (?:is (?:said|mentioned|stated)|here (?:says|mentions)|i found (?:says|mentions))"
    r"|(?:there is )?(?:no|not enough|insufficient) (?:(?:specific|relevant|direct|clear"
    r"|further) )?(?:information|mention)"
    r"(?: (?:is |was )?(?:provided|given|available|found))?"
    rf"|(?:(?:that|this|it)(?: information)? is )?not {_HEDGE}(?:{_REPORTED}|specified|covered) in {_SOURCE}"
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
_SIGN_OFF = re.compile(rf"\b(?:{_ATTRIBUTION}|(?:in|from|with|using) {_SOURCE})\b")


def without_framing(statement: str) -> str:
    """The statement less what only frames it: "However,", "According to the passages,"."""
    said = _OPENING.sub("", statement)
    return (_ASIDE.sub("", said) if _NAMES_SOURCE.search(said.lower()) else said).strip()


def opens_with_refusal(statement: str) -> bool:
    """Whether it starts by declining, whatever follows."""
    return _REFUSAL.match(spelled_out(statement)) is not None


def asserts_nothing(statement: str, query: str, leads_in: bool) -> bool:
    """Whether the whole of an unframed statement is a courtesy, a refusal or a bare lead-in."""
    tokens = words(statement)
    if not tokens or _COURTESY.fullmatch(" ".join(tokens)):
        return True
    if (leads_in or tokens[0] == "here") and _LEAD_IN_WORDS.issuperset(tokens):
        return leads_in or "answer" in tokens or "found" in tokens
    refusal = _REFUSAL.match(spelled_out(statement).lstrip("(\"'").rstrip(".!:)\"' "))
    return refusal is not None and _is_bare_topic(_SIGN_OFF.sub("", refusal["topic"]), query)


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
