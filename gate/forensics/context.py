"""What the passages' words and sizes show, with no model."""

import string
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, combinations

from gate.forensics.scores import Missing, Readings
from gate.text.words import content_stems, stems
from gate.verifier.topic import TASK_WORDS
from rules.trace import Trace

_CLOSE = 0.75
_FEW = 12
# Bounds the work on passages that are all cut from one template.
_RIVALS_A_WORD, _RAREST_WORDS, _RIVALS = 8, 40, 3
_SPACES = str.maketrans(dict.fromkeys(string.punctuation + "‘’“”–—。，、！？", " "))


def context(trace: Trace, query: str) -> Readings:
    """The signals that need neither a model nor a verdict."""
    vocabularies = [frozenset(passage.text.lower().translate(_SPACES).split()) for passage in trace.passages]
    generator = trace.generator
    usage: float | Missing = Missing("needs generator.prompt_tokens and generator.context_window")
    if generator and generator.context_window and generator.prompt_tokens is not None:
        usage = generator.prompt_tokens / generator.context_window
    return {
        "passage_count": len(trace.passages),
        "longest_passage": max((len(p.text) for p in trace.passages), default=Missing("no passages")),
        "context_usage": usage,
        "duplicate_overlap": duplicate_overlap([words for words in vocabularies if words]),
        "query_coverage": _coverage(query, vocabularies),
    }


def duplicate_overlap(vocabularies: Sequence[frozenset[str]]) -> float:
    """The highest Jaccard index of a pair, if it is high. Among many, each meets only its likeliest twins."""
    if len(set(vocabularies)) < len(vocabularies):
        return 1.0
    pairs = combinations(vocabularies, 2) if len(vocabularies) <= _FEW else _likely_twins(vocabularies)
    best = max((len(a & b) / (len(a) + len(b) - len(a & b)) for a, b in pairs), default=0.0)
    return best if best >= _CLOSE else 0.0


def _likely_twins(vocabularies: Sequence[frozenset[str]]) -> list[tuple[frozenset[str], frozenset[str]]]:
    """Twins share their rarest words, leaving aside those that no other passage has."""
    frequency = Counter(chain.from_iterable(vocabularies))
    holders: dict[str, list[int]] = defaultdict(list)
    pairs = []
    for place, words in enumerate(vocabularies):
        rarest = sorted((frequency[word], word) for word in words if frequency[word] > 1)[:_RAREST_WORDS]
        rivals = Counter(chain.from_iterable(holders[word][-_RIVALS_A_WORD:] for _, word in rarest))
        pairs += [(words, vocabularies[other]) for other, _ in rivals.most_common(_RIVALS)]
        for _, word in rarest:
            holders[word].append(place)
    return pairs


def subject_of(query: str) -> set[str]:
    """The stems that say what the query is about."""
    return set(content_stems(query[-2000:])) - TASK_WORDS


def _coverage(query: str, vocabularies: Sequence[frozenset[str]]) -> float | Missing:
    subject = subject_of(query)
    if not subject:
        return Missing("the query names no subject")
    # Only a word that starts like a subject word can have its stem, which spares stemming the rest.
    starts = tuple({stem[:2] for stem in subject})
    held = (subject.intersection(stems([w for w in words if w.startswith(starts)])) for words in vocabularies)
    return max(map(len, held), default=0) / len(subject)
