"""Induces one known fault in a grounded row. No part of the gate's checking chooses what to damage."""

import random
from collections.abc import Iterator, Sequence

from bench.data import Row
from gate.text.sentences import sentence_spans
from gate.text.words import content_stems
from rules.trace import Trace

SIZES = (3, 5, 10)
_LONGEST_ANSWER = 300
_HEDGES = (
    "It is possible that",
    "I think",
    "Perhaps",
    "It seems that",
    "I am not certain, but",
    "Most likely,",
)

# A passage, as its sentences.
Chunk = list[str]


def induced(rows: Sequence[Row], count: int) -> Iterator[tuple[str, int, Trace]]:
    """Each fault's name, k and trace, for `count` rows taken in turn from each subset and at each k."""
    chance = random.Random(0)
    pool = [row for row in rows if row["grounded"] and len(row["answer"]) <= _LONGEST_ANSWER]
    chance.shuffle(pool)
    subsets = sorted({row["subset"] for row in pool})
    queues = [[row for row in pool if row["subset"] == subset] for subset in subsets]
    made = 0
    seen = set()
    while made < count and any(queues):
        for queue in queues:
            k = SIZES[made % len(SIZES)]
            while queue and made < count:
                row = queue.pop()
                if row["query"] not in seen and (variants := _variants(row, k, pool, chance)):
                    seen.add(row["query"])
                    made += 1
                    for fault, (answer, passages) in variants.items():
                        fields = {"query": row["query"], "answer": answer, "passages": passages}
                        yield fault, k, Trace.model_validate(fields)
                    break


def _variants(
    row: Row, k: int, pool: Sequence[Row], chance: random.Random
) -> dict[str, tuple[str, list[str]]]:
    """Empty if the answer's sources cannot be told by their words, or k passages cannot be filled."""
    answer, claims = row["answer"], _sentences(row["answer"])
    chunks = [_sentences(passage["text"]) for passage in row["passages"]]
    sentences = [sentence for chunk in chunks for sentence in chunk]
    news = [_stems(claim) - _stems(row["query"]) for claim in claims]
    if not sentences or not news or not all(news):
        return {}
    pairs = list(zip(claims, news, strict=True))
    sources = [
        max(sentences, key=lambda s: _share(_stems(claim), s) + _share(new, s)) for claim, new in pairs
    ]
    telling = {s for s in sentences if any(_share(new, s) >= 1 / 3 for new in news)}
    rest = _without(chunks, telling)
    stump = _stump(sources[0], news[0])
    traced = all(_share(new, source) >= 0.5 for new, source in zip(news, sources, strict=True))
    if not traced or not stump or sum(map(len, rest)) < k:
        return {}

    strangers = [p["text"] for other in pool if other["subset"] != row["subset"] for p in other["passages"]]
    noise = chance.sample([text for text in strangers if 100 < len(text) < 1200], k)
    kin = [other for other in pool if other["subset"] == row["subset"] and other["group"] != row["group"]]
    invented = _sentences(chance.choice(kin)["answer"])[0]
    whole = _resized(chunks, k, sources)
    few = max(1, k * 3 // 10)
    cut = [[*c[: c.index(sources[0])], stump] if sources[0] in c else c for c in chunks]
    rivals = {s for s in sentences if _share(news[0], s) >= 1 / 3}
    fewer = _resized(chunks, k - 1, sources)
    hedged = " ".join(f"{chance.choice(_HEDGES)} {_lowered(claim)}" for claim in claims)
    return {
        "untouched": (answer, [passage["text"] for passage in row["passages"]]),
        "resized": (answer, whole),
        "off_topic": (answer, noise),
        "no_answer": (answer, _resized(rest, k, [])),
        "cut_short": (answer, _resized(_without(cut, rivals), k, [stump, *sources])),
        "noise": (answer, _resized(chunks, few, sources) + noise[few:]),
        "duplicates": (answer, [*fewer, fewer[0].split(maxsplit=1)[-1]]),
        "invented": (f"{answer} {invented}", whole),
        "hedging": (hedged, whole),
    }


def _resized(chunks: list[Chunk], k: int, needed: list[str]) -> list[str]:
    """k passages: split between sentences if there are too few; dropped, or else joined, if too many."""
    chunks = sorted(filter(None, chunks), key=lambda chunk: set(needed).isdisjoint(chunk))
    while len(chunks) > k:
        last = chunks.pop()
        if not set(needed).isdisjoint(last):
            chunks[-1] = last + chunks[-1]
    while len(chunks) < k and len(longest := max(chunks, key=len)) > 1:
        place, half = chunks.index(longest), len(longest) // 2
        chunks[place : place + 1] = [longest[:half], longest[half:]]
    return [" ".join(chunk) for chunk in chunks]


def _stump(sentence: str, new: set[str]) -> str:
    """The sentence as a fixed-size chunker could leave it: stopped before half of what the answer took."""
    words = sentence.split()
    enough = _share(new, sentence) / 2
    length = next(n for n in range(len(words) + 1) if _share(new, " ".join(words[: n + 1])) >= enough)
    return " ".join(words[:length]) if length >= 3 else ""


def _without(chunks: list[Chunk], unwanted: set[str]) -> list[Chunk]:
    return [[sentence for sentence in chunk if sentence not in unwanted] for chunk in chunks]


def _sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text, 0, len(text))]


def _stems(text: str) -> set[str]:
    return set(content_stems(text))


def _share(wanted: set[str], text: str) -> float:
    return len(wanted & _stems(text)) / max(1, len(wanted))


def _lowered(sentence: str) -> str:
    """A name keeps its capital."""
    return sentence if content_stems(sentence.split()[0]) else sentence[0].lower() + sentence[1:]
