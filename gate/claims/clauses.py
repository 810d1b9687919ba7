"""Where a sentence holds two statements that can be checked apart."""

import re

from gate.claims import fragments, inline
from gate.claims.framing import without_framing
from gate.claims.refusals import is_one_refusal, opens_with_refusal
from gate.text.sentences import Span, trim
from gate.text.words import AUXILIARIES, word_set, words

_JOINT = re.compile(r";\s+|,\s+(?=(?:and|but|while|whereas|though|although)\s)")
_AFTER_DISCLAIMER = re.compile(r"[;:,]\s+|\s+[—–-]\s+|—|\s+(?=(?:but|because|since|although|though)\s)")
_POLAR_OPENING = re.compile(r"[*_]*(?:yes|no)[*_]*(?:[,:]|\s*[—–]|\s+-)[*_]*\s*(?=\S)", re.IGNORECASE)
_SUBJECTS = word_set("it they you we he she there i")
_NOT_SUBJECTS = AUXILIARIES | word_set(
    "then also not only to in on for with by at as if when so even that which"
)
# A condition at the head of a sentence governs every clause of it.
_CONDITIONS = word_set("if when unless once whenever after before until provided")
_LEAST_WORDS = 4


def clause_spans(answer: str, start: int, end: int, polar_query: bool) -> list[Span]:
    """The clauses of the sentence at `start..end`. They tile it."""
    cuts = [start]
    conditional = fragments.CONDITIONAL.match(answer[start:end].lstrip("*_"))
    if polar_query and not conditional and (opening := _POLAR_OPENING.match(answer, start, end)):
        cuts.append(opening.end())
    cuts += _disclaimer_cuts(answer, cuts[-1], end)
    for joint in _JOINT.finditer(answer, cuts[-1], end):
        if _stand_alone(answer[cuts[-1] : joint.start()], answer[joint.end() : end], joint[0]):
            cuts.append(joint.end())
    return [
        trim(answer, first, last) for first, last in zip(cuts, [*cuts[1:], end], strict=True) if first < last
    ]


def _disclaimer_cuts(answer: str, start: int, end: int) -> list[int]:
    """A refusal ends at its first break, so that what follows is checked."""

    def declines(last: int) -> bool:
        return opens_with_refusal(without_framing(inline.statement(answer[start:last])))

    if not declines(end) or is_one_refusal(without_framing(answer[start:end])):
        return []
    for joint in _AFTER_DISCLAIMER.finditer(answer, start, end):
        if joint.end() < end and declines(joint.start()):
            return [joint.end(), *_disclaimer_cuts(answer, joint.end(), end)]
    return []


def _stand_alone(left: str, right: str, joint: str) -> bool:
    before, after = words(without_framing(left)), words(right)
    if len(before) < _LEAST_WORDS or len(after) < _LEAST_WORDS or before[0] in _CONDITIONS:
        return False
    if left.count("(") > left.count(")") or left.count('"') % 2 or left.count("`") % 2:
        return False
    if joint.startswith(";"):
        return ":" not in left
    subject = after[1]
    if subject in _SUBJECTS:
        return True
    # "A, B, and C are ..." is one statement: the left side must have a verb of its own, or no list.
    in_list = after[0] == "and" and "," in without_framing(left)
    has_verb = AUXILIARIES.intersection(after[2:7]) and not {"that", "which", "who"}.intersection(after[2:7])
    return (
        subject not in _NOT_SUBJECTS
        and not in_list
        and bool(has_verb or (after[0] != "and" and subject == "the"))
    )
