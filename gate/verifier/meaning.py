"""Signs that a claim reuses a sentence's words but turns its meaning."""

import re
from itertools import combinations

from gate.text.words import FUNCTION_WORDS, content_stems, stems, word_set, words
from gate.verifier import lexicon
from gate.verifier.index import EvidenceIndex, Wording

_NAME = re.compile(r"(?<![\w'])(?:[A-Z][\w]*|[a-z]+[A-Z]\w*)")
_LABEL = re.compile(r"^[^:]{0,60}:\s*\W?\w*|^\W*\w+|[.!?\"]\s*[A-Z]\w*")
_CLAUSE_END = re.compile(r"[,;.]\s")
_ACTOR = r"\b([Tt]he [A-Za-z]+|[A-Z][a-z]+)"
_ACTORS = re.compile(rf"(?={_ACTOR} ((?:[a-z]+ ){{1,3}}?){_ACTOR})")
_NOT_ACTIVE = word_set("and or by of in on at for with from is are was were be if when that")
_SCOPE = 3


def negation_flips(claim: Wording, sentence: Wording) -> int:
    """Shared words that are negated on one side only."""
    ours, theirs = _negated(claim), _negated(sentence)
    if bool(ours) == bool(theirs):
        return 0
    return len((ours | theirs) & claim.keys & sentence.keys)


def _negated(wording: Wording) -> set[str]:
    found: set[str] = set()
    if not lexicon.NEGATORS.isdisjoint(wording.words):
        for place, word in enumerate(wording.words):
            if word in lexicon.NEGATORS and wording.words[place + 1 : place + 2] != ["only"]:
                found.update(wording.stems[max(0, place - 1) : place + 1 + _SCOPE])
    return found


def opposites(claim: Wording, sentence: Wording) -> int:
    """Words of the claim that the sentence lacks, and whose opposite it has."""
    ours, theirs = set(claim.stems), set(sentence.stems)
    only_theirs = theirs - ours
    negated = {
        root for key in only_theirs if key.startswith(lexicon.NEGATING_PREFIXES) for root in _roots(key)
    }
    count = 0
    for key in ours - theirs:
        prefixed = len(key) > 5 and key.startswith(lexicon.NEGATING_PREFIXES)
        if (len(key) > 3 and key in negated) or (prefixed and only_theirs & _roots(key)):
            count += 1
        elif sides := lexicon.OPPOSITES.get(key):
            count += not sides[1].isdisjoint(only_theirs) and sides[0].isdisjoint(theirs)
    return count


def _roots(key: str) -> set[str]:
    return {key[len(prefix) :] for prefix in lexicon.NEGATING_PREFIXES if key.startswith(prefix)}


def force_shifts(claim: Wording, sentence: Wording) -> tuple[int, int, int]:
    """Whether "may" became "must" or the reverse; "sometimes" became "always"; a hedge was dropped."""
    ours, theirs = set(claim.words), set(sentence.words)

    def moved(source: frozenset[str], target: frozenset[str]) -> bool:
        return bool(theirs & source and ours & target and not ours & source and not theirs & target)

    duty = moved(lexicon.PERMISSION, lexicon.OBLIGATION) or moved(lexicon.OBLIGATION, lexicon.PERMISSION)
    unhedged = bool(theirs & lexicon.DOUBT) and not ours & (lexicon.DOUBT | lexicon.PERMISSION)
    return int(duty), int(moved(lexicon.DOUBT, lexicon.CERTAINTY)), int(unhedged)


def dropped_conditions(claim: Wording, sentence: Wording, known: frozenset[str]) -> tuple[float, float]:
    """For the sentence's exceptions, then for any condition: the share of its words not in `known`."""

    def dropped(pattern: re.Pattern[str]) -> float:
        clauses = (
            _CLAUSE_END.split(sentence.text[mark.end() :])[0] for mark in pattern.finditer(sentence.text)
        )
        conditions = (set(content_stems(clause)[:6]) for clause in clauses)
        return max((len(keys - known) / len(keys) for keys in conditions if keys), default=0.0)

    if lexicon.CONDITION_WORDS.isdisjoint(sentence.words):
        return 0.0, 0.0
    hedged = lexicon.CONDITION.search(claim.text) or lexicon.EXCEPTION.search(claim.text)
    return (0.0, 0.0) if hedged else (dropped(lexicon.EXCEPTION), dropped(lexicon.CONDITION))


def disorder(claim: Wording, sentence: Wording) -> tuple[float, int]:
    """The share of shared words out of order; and whether two swapped places, with no passive."""
    places = {key: place for place, key in reversed(list(enumerate(sentence.content)))}
    order = [places[key] for key in dict.fromkeys(claim.content) if key in places][:16]
    if len(order) < 3:
        return 0.0, 0
    inversions = sum(a > b for a, b in combinations(order, 2))
    mirrored = any(a > b > c for a, b, c in zip(order, order[1:], order[2:], strict=False))
    same_voice = ("by" in claim.words) == ("by" in sentence.words)
    return 2 * inversions / (len(order) * (len(order) - 1)), int(mirrored and same_voice)


def swapped_roles(claim: Wording, sentence: Wording) -> int:
    """Whether "the guest pays the host" became "the host owes the guest"."""
    ours = _actor_pairs(claim)
    theirs = _actor_pairs(sentence) if ours else ours
    return int(any((second, first) in theirs and (first, second) not in theirs for first, second in ours))


def _actor_pairs(wording: Wording) -> set[tuple[str, str]]:
    """Who acts on whom, where each is "the" something or a name, and one verb stands between them."""
    pairs = set()
    for first, between, second in _ACTORS.findall(wording.statement):
        if len(content_stems(between)) == 1 and _NOT_ACTIVE.isdisjoint(words(between)):
            pairs.add((stems(words(first))[-1], stems(words(second))[-1]))
    return pairs


def names(wording: Wording) -> frozenset[str]:
    """Stems of capitalised words, other than those that open a sentence or make a label."""
    if wording.statement[1:].islower() and wording.statement[:1].isalpha():
        return frozenset()
    found = _NAME.findall(_LABEL.sub(" ", wording.statement))
    if not found:
        return frozenset()
    return frozenset(stems([word for word in words(" ".join(found)) if word not in FUNCTION_WORDS]))


def misplaced_names(claimed: frozenset[str], claim: Wording, best: int, index: EvidenceIndex) -> int:
    """Names that are in the passages, but not where the rest of the claim is, while another name is."""
    here = index.sentences[best]
    elsewhere = (claimed & index.postings.keys()) - here.keys - index.inherited(best)
    return len(elsewhere) if elsewhere and names(here) - claim.keys else 0
