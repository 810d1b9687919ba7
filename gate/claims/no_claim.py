"""Text that asserts nothing: greetings, bare lead-ins and refusals.

Every pattern here lets text through unchecked, so each matches a whole clause from a closed vocabulary.
"""

import re

from gate.claims.refusals import only_declines
from gate.text.words import FUNCTION_WORDS, NEGATIONS, word_set, words

_OCCASION = (
    r"(?:day|time|week|weekend|morning|afternoon|evening|night|holiday|vacation|trip|journey|flight|stay|visit"
    r"|meal|dish|dinner|lunch|breakfast|food|drink|one)s?"
)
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
    rf"|enjoy(?: (?:your|the) {_OCCASION}(?: off)?)?"
    rf"|have an? (?:good|great|nice|safe|lovely|pleasant|wonderful) {_OCCASION}"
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


def asserts_nothing(statement: str, query: str, leads_in: bool) -> bool:
    """Whether the whole of an unframed statement is a courtesy, a refusal or a bare lead-in."""
    tokens = words(statement)
    if not tokens or _COURTESY.fullmatch(" ".join(tokens)):
        return True
    if (leads_in or tokens[0] == "here") and _LEAD_IN_WORDS.issuperset(tokens) and ": " not in statement:
        return leads_in or "answer" in tokens or "found" in tokens
    return only_declines(statement, query)
