"""One request's passages, indexed so that each claim finds its evidence."""

import math
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from gate.case import Case
from gate.text.values import Value, find_values, may_hold_values
from gate.text.words import FUNCTION_WORDS, POINTING_BACK, spelled_out, split_words, stems

# A stem found in more sentences than this nominates only the first of them, so a claim's cost is bounded.
_MOST_NOMINEES = 300
_SHORTLIST = 12
# Stems that start with the same four letters are usually forms of one word.
PREFIX = 4
# What a word counts for in the sentence before, if this one points back to it ("It costs $9.") or not.
_REFERRED_TO = 0.9
_INHERITED = 0.5
# What it counts for in the query or a lead-in.
_HINT = 0.35


def check_deadline(deadline: float) -> None:
    """Stops work that nobody is waiting for any more."""
    if time.monotonic() > deadline:
        raise TimeoutError


class Wording:
    """A statement as the checks read it."""

    def __init__(self, statement: str) -> None:
        self.statement = statement
        self.text = spelled_out(statement)
        self.words = split_words(self.text)
        self.stems = stems(self.words)
        self.content = [
            s for word, s in zip(self.words, self.stems, strict=True) if word not in FUNCTION_WORDS
        ]
        self.keys = frozenset(self.content)
        self.points_back = not POINTING_BACK.isdisjoint(self.words[:3])
        self._values: list[Value] | None = None

    def parallels(self, other: "Wording") -> bool:
        """Whether it has the other's pattern but a subject of its own, like two rows of a table."""
        return not self.points_back and len(self.keys & other.keys) >= max(2, 0.4 * len(self.keys))

    @property
    def values(self) -> list[Value]:
        """Offsets are into `text`."""
        if self._values is None:
            self._values = find_values(self.text) if may_hold_values(self.text, self.words) else []
        return self._values


@dataclass(frozen=True)
class Selection:
    """The sentences that bear on one claim, as positions in the index."""

    chosen: tuple[int, ...]
    """The best sentence, then those that add most of what it lacks."""
    shortlist: tuple[int, ...]
    """The best few, in order."""


@lru_cache(maxsize=1024)
def _rarity(sentences: int) -> float:
    """A word that few sentences have says more about which is meant."""
    return 1 / (1 + math.log(sentences))


class EvidenceIndex:
    """Every sentence of every passage."""

    def __init__(self, case: Case, deadline: float = math.inf) -> None:
        self.case = case
        self.sentences: list[Wording] = []
        for statement in case.statements:
            check_deadline(deadline)
            self.sentences.append(Wording(statement))
        self.passage_of = [sentence.passage_id for sentence in case.sentences]
        self.query = Wording(case.trace.query[-2000:])
        self.postings: dict[str, list[int]] = defaultdict(list)
        # One run of all the stems. No claim has the blank that parts two sentences.
        run: list[str] = []
        for place, sentence in enumerate(self.sentences):
            for key in sentence.keys:
                self.postings[key].append(place)
            run += sentence.stems
            run.append("")
        self.bigrams = set(pairwise(run))
        self.trigrams = set(zip(run, run[1:], run[2:], strict=False))
        self.postings = dict(self.postings)
        self._inherited = list(map(self._words_before, range(len(self.sentences))))
        self.prefixes = {key[:PREFIX] for key in self.postings}

    @cached_property
    def values(self) -> list[tuple[int, Value]]:
        """Every value with its sentence."""
        return [(place, value) for place, sentence in enumerate(self.sentences) for value in sentence.values]

    @cached_property
    def passage_keys(self) -> dict[str, set[str]]:
        """Each passage's stems."""
        keys: dict[str, set[str]] = defaultdict(set)
        for passage, sentence in zip(self.passage_of, self.sentences, strict=True):
            keys[passage] |= sentence.keys
        return keys

    @cached_property
    def sources(self) -> str:
        """The passages' ids, sources and metadata: a link or a name may come from there."""
        passages = self.case.trace.passages
        parts = (
            part for p in passages for part in (p.id, p.source, *p.metadata.values()) if isinstance(part, str)
        )
        return " ".join(part[:2000] for part in parts).lower()

    def neighbours(self, place: int) -> list[int]:
        """The sentence with the one before and the one after, within its passage."""
        around = range(max(0, place - 1), min(len(self.sentences), place + 2))
        return [other for other in around if self.passage_of[other] == self.passage_of[place]]

    def inherited(self, place: int) -> frozenset[str]:
        """The words of the sentence before, which often names the subject."""
        return self._inherited[place]

    def _words_before(self, place: int) -> frozenset[str]:
        if place == 0 or self.passage_of[place - 1] != self.passage_of[place]:
            return frozenset()
        own, before = self.sentences[place], self.sentences[place - 1]
        return frozenset() if own.parallels(before) else before.keys

    def relevance(self, place: int, wanted: dict[str, float]) -> float:
        """How much of the weighted words a sentence holds."""
        sentence = self.sentences[place]
        own, before = sentence.keys, self._inherited[place]
        held = []
        for key in wanted:
            if key in own:
                held.append(wanted[key])
            elif key in before:
                held.append((_REFERRED_TO if sentence.points_back else _INHERITED) * wanted[key])
        return math.fsum(held)

    def wanted(self, keys: frozenset[str], hints: frozenset[str]) -> dict[str, float]:
        """Weights for a claim's words. Hints say what it is about: they steer the search only."""
        postings = self.postings
        weights = {key: _HINT * _rarity(len(postings[key])) for key in hints if key in postings}
        weights.update({key: _rarity(len(postings[key])) for key in keys if key in postings})
        return weights

    def select(self, keys: frozenset[str], hints: frozenset[str]) -> Selection:
        """Up to three sentences that cover the most of a claim."""
        wanted = self.wanted(keys, hints)
        rough: dict[int, float] = defaultdict(float)
        for key in sorted(wanted):
            for place in self.postings[key][:_MOST_NOMINEES]:
                rough[place] += wanted[key]
        nominees = sorted(rough, key=rough.__getitem__, reverse=True)[:_SHORTLIST]
        shortlist = sorted(
            nominees, key=lambda p: (-self.relevance(p, wanted), len(self.sentences[p].keys), p)
        )
        chosen = shortlist[:1]
        missing = keys & wanted.keys()
        while 0 < len(chosen) < 3:
            missing -= self.sentences[chosen[-1]].keys
            best = max(shortlist, key=lambda place: len(missing & self.sentences[place].keys))
            if missing.isdisjoint(self.sentences[best].keys):
                break
            chosen.append(best)
        return Selection(tuple(chosen), tuple(shortlist))
