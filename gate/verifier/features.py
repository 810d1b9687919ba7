"""What can be measured about a claim without a neural model.

No feature depends on the claim's position or on later claims, so padding an answer cannot raise a support.
The query steers the search for evidence. A word found only in the query still counts as absent.
"""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from itertools import groupby, pairwise

from gate.case import ClaimSpan
from gate.text.words import AUXILIARIES, content_stems, word_set
from gate.verifier import meaning
from gate.verifier.figures import FigureCheck, check_figures
from gate.verifier.index import PREFIX, EvidenceIndex, Selection, Wording
from gate.verifier.language import is_foreign, verbatim_sentence
from gate.verifier.thesaurus import novelty

# name: how the risk may move as the feature grows (1 up, -1 down, 0 either way). Fitting enforces it.
FEATURES = {
    "words": 0, "absent": 1, "absent_share": 1, "absent_run": 1, "absent_from_query": 1, "absent_nearby": 1,
    "absent_nearby_share": 1, "absent_phrase": 1, "bigrams": -1, "trigrams": -1, "content_bigrams": -1,
    "best_cover": -1, "chosen_cover": -1, "best_used": 0, "hint_cover": -1, "hint_gap": 1, "context_gap": 1,
    "values_matched": 0, "values_absent": 1, "loose_absent": 1, "references_absent": 1, "conflict": 1,
    "misbound": 1, "swapped": 1, "names_absent": 1, "names_misplaced": 1, "negation": 1,
    "negation_anywhere": 1, "opposites": 1,
    "duty_shift": 1, "certainty_shift": 1, "hedge_dropped": 1, "exception_dropped": 1,
    "condition_dropped": 1, "disorder": 0, "mirrored": 1, "lead_in": -1, "item": 0, "fragment": 0, "polar": 0,
    "literal": 0, "has_auxiliary": 0, "commas": 0, "has_label": 0, "has_brackets": 0,
    "roles_swapped": 1, "query_share": 0, "length": 0, "absent_unlike": 1, "absent_tail": 1,
    "absent_cluster": 1, "about_sources": 0, "miscited": 1,
    "novel": 1, "novel_share": 1, "novel_rarity": 1, "most_novel": 1,
    "novel_nearby": 1, "novel_share_nearby": 1, "novel_rarity_nearby": 1, "most_novel_nearby": 1,
}  # fmt: skip
_ABOUT_SOURCES = word_set("passage passages context question answer")
_NOTHING = Wording("")


@dataclass(frozen=True)
class Reading:
    """One checkable claim against the passages."""

    span: ClaimSpan
    claim: Wording
    selection: Selection
    figures: FigureCheck
    features: dict[str, float]
    absent: tuple[str, ...]
    """Stems that no passage has."""
    foreign: bool
    verbatim: bool
    """It repeats a sentence, in a setting that agrees with it."""


def read_claim(span: ClaimSpan, index: EvidenceIndex) -> Reading:
    """Finds a claim's evidence and measures the fit."""
    claim = Wording(span.statement)
    context = frozenset(content_stems(span.context)) if span.context else frozenset()
    hints = index.query.keys | context
    selection = index.select(claim.keys, hints)
    figures = check_figures(claim, hints, index)
    if figures.holders and not claim.keys - figures.settled:
        selection = Selection(
            tuple(dict.fromkeys(figures.holders))[:3], selection.shortlist or figures.holders
        )
    content = [key for key in claim.content if key not in figures.settled]
    absent = tuple(key for key in content if key not in index.postings)
    features = (
        _overlap(claim, content, absent, selection, index)
        | _novelty(claim, len(content), absent, selection, index)
        | _setting(context, hints - claim.keys, selection, index)
        | _figures(figures)
        | _meaning(claim, hints, figures, selection, index)
        | _form(span, claim)
        | {"miscited": _miscited(span, claim, selection, index)}
    )
    foreign = span.form != "code" and is_foreign(claim)
    if foreign:
        copied = verbatim_sentence(claim, index)
        selection = selection if copied is None else Selection((copied,), (copied,))
    else:
        copies = (place for place in selection.shortlist if _is_copy(claim, index.sentences[place]))
        copied = next(copies, None) if not features["context_gap"] and span.form != "polar" else None
    return Reading(span, claim, selection, figures, features, absent, foreign, copied is not None)


def _is_copy(claim: Wording, sentence: Wording) -> bool:
    # Signs and symbols are compared too: "x > 5" is not "x < 5".
    return claim.words == sentence.words and claim.text.rstrip(".!:;, ") == sentence.text.rstrip(".!:;, ")


def _share(part: float, whole: float, empty: float = 1.0) -> float:
    return part / whole if whole else empty


def _count(things: Iterable[object], among: Container[object]) -> int:
    return sum(map(among.__contains__, things))


def _overlap(
    claim: Wording, content: list[str], absent: tuple[str, ...], selection: Selection, index: EvidenceIndex
) -> dict[str, float]:
    keys, run = set(content), claim.stems
    chosen = [index.sentences[place] for place in selection.chosen] or [_NOTHING]
    around = [index.sentences[other] for place in selection.chosen for other in index.neighbours(place)]
    not_nearby = keys.difference(*(sentence.keys for sentence in around))
    nearby_pairs = set[tuple[str, str]]().union(*[pairwise(sentence.content) for sentence in around])
    missing = set(absent)
    gaps = [key in missing for key in content]
    runs = [len(list(group)) for gap, group in groupby(gaps) if gap]
    return {
        "words": len(content),
        "absent": len(missing),
        "absent_share": _share(len(absent), len(content), 0),
        "absent_run": max(runs, default=0),
        "absent_from_query": len(missing & index.query.keys),
        "absent_unlike": sum(key[:PREFIX] not in index.prefixes for key in missing),
        "absent_tail": runs[-1] if content and content[-1] in missing else 0,
        "absent_cluster": max(sum(gaps[n : n + 6]) for n in range(max(1, len(content) - 5)))
        if missing
        else 0,
        "query_share": _share(len(claim.keys & index.query.keys), len(claim.keys), 0),
        "length": len(run),
        "absent_nearby": len(not_nearby),
        "absent_nearby_share": _share(len(not_nearby), len(keys), 0),
        "absent_phrase": sum(map(missing.issuperset, pairwise(run))),
        "bigrams": _share(_count(pairwise(run), index.bigrams), len(run) - 1, not absent),
        "trigrams": _share(
            _count(zip(run, run[1:], run[2:], strict=False), index.trigrams),
            max(0, len(run) - 2),
            not absent,
        ),
        "content_bigrams": _share(
            _count(pairwise(claim.content), nearby_pairs),
            max(0, len(claim.content) - 1),
            not absent,
        ),
        "best_cover": _share(len(keys & chosen[0].keys), len(keys)),
        "chosen_cover": 1
        - _share(len(keys.difference(*(sentence.keys for sentence in chosen))), len(keys), 0),
        "best_used": _share(len(claim.keys & chosen[0].keys), len(chosen[0].keys), 0),
    }


def _novelty(
    claim: Wording, length: int, absent: tuple[str, ...], selection: Selection, index: EvidenceIndex
) -> dict[str, float]:
    """The absent words, discounted where the passages, or the chosen sentences, have one of like meaning."""
    replaced = frozenset().union(*(index.sentences[place].keys for place in selection.chosen)) - claim.keys
    found = [novelty(key, index.postings, replaced) for key in dict.fromkeys(absent)]
    features: dict[str, float] = {}
    for scope, suffix in enumerate(("", "_nearby")):
        total = sum(distances[scope] for _, distances in found)
        by_rarity = [rarity * distances[scope] for rarity, distances in found]
        features |= {
            f"novel{suffix}": total,
            f"novel_share{suffix}": _share(total, length, 0),
            f"novel_rarity{suffix}": sum(by_rarity),
            f"most_novel{suffix}": max(by_rarity, default=0),
        }
    return features


def _setting(
    context: frozenset[str], hints: frozenset[str], selection: Selection, index: EvidenceIndex
) -> dict[str, float]:
    """How well the evidence fits the query and the lead-in, and whether another sentence fits better."""

    def fit(keys: frozenset[str]) -> tuple[float, float]:
        wanted = index.wanted(keys, frozenset())
        if not wanted or not selection.chosen:
            return 0.0, 0.0
        total = sum(wanted.values())
        ours = index.relevance(selection.chosen[0], wanted)
        return ours / total, max(
            0, max(index.relevance(place, wanted) for place in selection.shortlist) - ours
        ) / total

    cover, gap = fit(hints)
    return {"hint_cover": cover, "hint_gap": gap, "context_gap": fit(context & hints)[1] if context else 0.0}


def _miscited(span: ClaimSpan, claim: Wording, selection: Selection, index: EvidenceIndex) -> float:
    """How much less of the claim a passage that it cites holds than the passage with its evidence."""
    if not span.cited or not selection.chosen:
        return 0.0
    found = len(claim.keys & index.passage_keys[index.passage_of[selection.chosen[0]]])
    cited = min(len(claim.keys & index.passage_keys[passage]) for passage in span.cited)
    return _share(max(0, found - cited), len(claim.keys), 0)


def _figures(figures: FigureCheck) -> dict[str, float]:
    return {
        "values_matched": figures.matched,
        "values_absent": figures.absent,
        "loose_absent": figures.absent_loose,
        "references_absent": figures.absent_reference,
        "conflict": figures.conflict,
        "misbound": figures.misbound,
        "swapped": figures.swapped,
    }


def _meaning(
    claim: Wording, hints: frozenset[str], figures: FigureCheck, selection: Selection, index: EvidenceIndex
) -> dict[str, float]:
    chosen = [index.sentences[place] for place in selection.chosen] or [_NOTHING]
    best = chosen[0]
    names = meaning.names(claim) - figures.settled
    duty, certainty, unhedged = meaning.force_shifts(claim, best)
    exception, condition = meaning.dropped_conditions(claim, best, claim.keys | hints)
    disorder, mirrored = meaning.disorder(claim, best)
    flips = [meaning.negation_flips(claim, sentence) for sentence in chosen]
    return {
        "names_absent": sum(key not in index.postings and key not in index.sources for key in names),
        "names_misplaced": meaning.misplaced_names(names, claim, selection.chosen[0], index)
        if selection.chosen
        else 0,
        "negation": flips[0],
        "negation_anywhere": min(flips),
        "opposites": meaning.opposites(claim, best),
        "duty_shift": duty,
        "certainty_shift": certainty,
        "hedge_dropped": unhedged,
        "exception_dropped": exception,
        "condition_dropped": condition,
        "disorder": disorder,
        "mirrored": mirrored,
        "roles_swapped": meaning.swapped_roles(claim, best),
    }


def _form(span: ClaimSpan, claim: Wording) -> dict[str, float]:
    return {
        "lead_in": span.form == "lead_in",
        "item": span.form == "item",
        "fragment": span.form == "fragment",
        "polar": span.form == "polar",
        "literal": span.form in ("code", "row"),
        "has_auxiliary": not AUXILIARIES.isdisjoint(claim.words),
        "about_sources": not _ABOUT_SOURCES.isdisjoint(claim.words),
        "commas": claim.text.count(", "),
        "has_label": ": " in claim.text,
        "has_brackets": "(" in claim.text,
    }
