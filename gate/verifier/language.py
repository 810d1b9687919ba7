"""Tells English from text that the local verifier cannot judge."""

import re

from gate.text.words import FUNCTION_WORDS, word_set
from gate.verifier.index import EvidenceIndex, Wording

# Frequent words of other languages in Latin script that are not English words too.
_FOREIGN_WORDS = word_set("""
    der das und ist nicht ein eine einen einem sind wird werden mit von für auf auch zu zum zur
    im dem den kein keine sie wir bis nach
    le la les des du un une est et pas ne dans sont avec sur qui que vous nous il elle au aux ce cette
    el los las una es está están por para con del se su sus al y muy más tiene puede
    di che è non sono della dei gli nel alla
    os não uma um são com em dos da na pelo você
    het een niet van zijn voor wordt naar ook
    och är inte att det som ikke og er på til av
    nie jest się że oraz dla jsou není je
    ve bir bu için değil ile yang dan tidak untuk dengan adalah ei ovat
    """)
_OTHER_SCRIPT = re.compile(r"[^\W\d_a-zß-ɏμ]")
_ACCENTED = re.compile(r"[ß-ɏḀ-ỿ]")
_CLAUSE_MARK = re.compile(r"[,.!?;:、。،؟।]+(?!\d)|[\"'「」«»()]")


def is_foreign(claim: Wording) -> bool:
    """Mostly in another script, or with more small words of another language than of English."""
    english = sum(word in FUNCTION_WORDS and len(word) > 2 for word in claim.words)
    foreign = sum(word in _FOREIGN_WORDS for word in claim.words)
    if not claim.text.isascii():
        if len(_OTHER_SCRIPT.findall(claim.text)) > 0.25 * sum(map(len, claim.words)):
            return True
        foreign += sum(bool(_ACCENTED.search(word)) for word in claim.statement.split() if word.islower())
    return foreign >= 2 and foreign > 2 * english and foreign * 6 > len(claim.words)


def verbatim_sentence(claim: Wording, index: EvidenceIndex) -> int | None:
    """A sentence that holds the claim as whole clauses. Less could leave out a "not" that we cannot read."""
    wanted = _clauses(claim.text)
    candidates = index.postings.get(max(claim.keys, key=len, default=""), ())
    return next((place for place in candidates if wanted in _clauses(index.sentences[place].text)), None)


def _clauses(text: str) -> str:
    return "|" + "|".join(filter(None, ("".join(part.split()) for part in _CLAUSE_MARK.split(text)))) + "|"
