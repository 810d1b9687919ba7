"""Small word classes whose change turns a statement's meaning: opposites, force, conditions."""

import re
from collections import defaultdict

from gate.text.words import NEGATIONS, stems, word_set

# Each line is two sides, split by a slash: any word of one side opposes any word of the other.
_OPPOSITES = """
increase rise rose risen grow grew grown gain raise climb higher boost up \
    / decrease fall fell fallen decline drop reduce lower shrink shrank cut down
more greater larger bigger above over exceed / less fewer smaller below under
maximum max most highest largest biggest / minimum min least lowest smallest
before earlier prior preceding advance / after later following arrears
first earliest oldest older / last latest newest newer recent
enable activate on active / disable deactivate off inactive
allow permit accept approve grant / forbid prohibit ban reject refuse deny block bar
include / exclude
required mandatory compulsory / optional voluntary
open start begin / close stop end finish
add install insert attach / remove uninstall delete detach
lock / unlock
public / private
automatic automatically / manual manually
fast faster quick quickly / slow slower slowly
hot warm heat / cold cool
high / low
long longer lengthen / short shorter shorten
left / right
top upper / bottom
inside indoor internal / outside outdoor external
north northern / south southern
east eastern / west western
profit surplus / loss deficit
buy bought purchase / sell sold
win won succeed success / lose lost fail failure
better best improve / worse worst worsen
safe / dangerous
free / paid
permanent permanently / temporary temporarily
positive / negative
ascending / descending
clockwise / anticlockwise counterclockwise
tighten / loosen
upload import / download export
same identical / different
full / empty
wet / dry
strong / weak
cheap cheaper / expensive dearer
morning / evening
weekday / weekend
common often frequent / rare rarely seldom
true / false
"""
NEGATING_PREFIXES = ("un", "non", "in", "im", "dis", "ir", "il", "de")
NEGATORS = NEGATIONS | word_set(
    "unable avoid prohibited forbidden banned excluded exempt lacks lack fails free"
)

OBLIGATION = word_set(
    "must required requires require mandatory obliged obligated shall compulsory necessary need needs"
)
PERMISSION = word_set(
    "may can could optional optionally entitled allowed permitted recommended should encouraged advised "
    "suggested"
)
CERTAINTY = word_set(
    "always invariably all every everyone guaranteed guarantees definitely certainly will any never proven "
    "entirely"
)
DOUBT = word_set(
    "may might could sometimes occasionally usually often typically generally some most many several "
    "possibly "
    "likely rarely expected expects planned plans proposed estimated suggests aims few normally intends"
)
CONDITION = re.compile(
    r"\b(?:unless|except|excluding|apart from|other than|only (?:if|when|for|to|after|on|in|with)|provided"
    r"|providing|as long as"
    r"|so long as|subject to|on condition|if|when|where|once|until|who|whose|but not)\b"
)
EXCEPTION = re.compile(
    r"\b(?:unless|except|excluding|apart from|other than|only|provided(?! (?:by|in|to|with|for)\b)"
    r"|as long as|so long as|subject to|on condition|but not)\b"
)
# A sentence with none of these matches neither pattern.
CONDITION_WORDS = word_set(
    "unless except excluding apart other only provided providing long subject condition if when where once "
    "until who whose but"
)


def _opposites() -> dict[str, tuple[frozenset[str], frozenset[str]]]:
    alike: dict[str, set[str]] = defaultdict(set)
    opposed: dict[str, set[str]] = defaultdict(set)
    for line in _OPPOSITES.strip().splitlines():
        left, right = (stems(side.split()) for side in line.split("/"))
        for ours, theirs in ((left, right), (right, left)):
            for key in ours:
                alike[key].update(ours)
                opposed[key].update(theirs)
    return {key: (frozenset(alike[key]), frozenset(opposed[key])) for key in alike}


OPPOSITES = _opposites()
"""For a stem: the stems on its side, and those against it."""
