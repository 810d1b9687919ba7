"""Whether an answer is plainly about something other than the query."""

from collections.abc import Sequence

from gate.text.words import content_stems
from gate.verifier.features import Reading
from gate.verifier.index import PREFIX, EvidenceIndex
from gate.verifier.language import is_foreign

# Words that say what to do or what sort of answer is wanted, not what it is about.
TASK_WORDS = frozenset(
    content_stems("""
    summarize summary overview describe explain tell write give list show please help know need want get make
    answer question information following news text article document passage data provided based main key
    point long much many often far old big happen mean thing say said like detail brief short word
    """)
)


def shares_no_subject(readings: Sequence[Reading], index: EvidenceIndex) -> bool:
    """No subject word of the query or the recent turns is in the answer or around its evidence."""
    subject = index.query.keys - TASK_WORDS
    if len(subject) < 2 or not readings or is_foreign(index.query) or any(r.foreign for r in readings):
        return False
    turns = [turn.content[-2000:] for turn in index.case.trace.history[-2:]]
    asked = {key[:PREFIX] for key in subject.union(*map(content_stems, turns)) - TASK_WORDS}
    for reading in readings:
        around = {place for chosen in reading.selection.chosen for place in index.neighbours(chosen)}
        said = reading.claim.keys.union(*(index.sentences[place].keys for place in around))
        if any(key[:PREFIX] in asked for key in said):
            return False
    return True
