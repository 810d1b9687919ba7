"""Words that only frame a statement: connectives, and mentions of where it comes from."""

import re

SOURCE = (
    r"(?:(?:the|these|those|this|my|your|our|any of the) )?"
    r"(?:(?:given|provided|available|above|retrieved|supplied|three|other) ){0,2}"
    r"(?:passages?|documents?|documentation|docs|(?:pieces of )?contexts?|sources?|texts?|information"
    r"|excerpts?"
    r"|articles?|search results|knowledge base)"
    r"(?: (?:that )?(?:provided|given|above|available(?: to me)?|i have(?: access to)?|i found"
    r"|you (?:provided|gave me|shared)))?"
    r"(?: (?:provided |given )?in the (?:given |provided )?(?:passages?|contexts?|documents?))?"
)
REPORTED = (
    r"(?:mentioned|stated|described|noted|suggested|explained|outlined|indicated|shown|provided|discussed)"
)
ATTRIBUTION = rf"(?:based (?:solely |only )?(?:on|upon)|according to|as per|as {REPORTED} (?:in|by)) {SOURCE}"
_SAYS_THAT = (
    rf"{SOURCE} (?:also |only |do |does |further )?"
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
    rf"|(?:{ATTRIBUTION}|(?:from|in|per) {SOURCE}|the passage|(?:short |final )?answer|note)\s*[,:]\s*"
    rf"|{_SAYS_THAT}"
    r"|(?:please )?note that\s+|it(?:'s| is) (?:also )?(?:important to note|worth noting) that\s+"
    r"|i(?:'m| am) afraid (?:that )?|the answer(?: to (?:the|your) question)? is(?::| that)\s*)+",
    re.IGNORECASE,
)
_ASIDE = re.compile(rf"(?:^|,? ){ATTRIBUTION}(?=[,.:!)]|$)|(?<=[:,] ){_SAYS_THAT}", re.IGNORECASE)

_NAMES_SOURCE = re.compile("passage|doc|text|source|information|excerpt|article|results|knowledge")


def without_framing(statement: str) -> str:
    """The statement less what only frames it: "However,", "According to the passages,"."""
    said = _OPENING.sub("", statement)
    return (_ASIDE.sub("", said) if _NAMES_SOURCE.search(said.lower()) else said).strip()
