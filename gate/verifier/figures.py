"""Checks a claim's values: is each in the passages, and said there of the same thing?"""

import re
from dataclasses import dataclass

from gate.text.compare import counts_the_same, is_year, rivals, same
from gate.text.values import Value, find_values
from gate.text.words import content_stems
from gate.verifier.index import EvidenceIndex, Wording

_APPROXIMATE = re.compile(
    r"(?:about|around|approximately|approx\.|roughly|nearly|almost|close to|some|over|under|than|~) ?$"
)
_BOUND = re.compile(
    r"(?:over|under|than|least|most|above|below|between|exceeds?|example|instance|say|if"
    r"|e\.g\.,?) (?:\w+ ){0,2}$"
)
_NUMBERING = re.compile(r"(?:step|method|option|tip|part|example|way|point|recipe) #?$")
_NEAR = 5
_MOST_COMPARED = 200


@dataclass(slots=True)
class FigureCheck:
    """What the passages say about a claim's values."""

    matched: int = 0
    absent: int = 0
    """Values that no passage states."""
    absent_loose: int = 0
    """The same for "one", "first" and their like."""
    absent_reference: int = 0
    """Links, flags and identifiers that no passage states."""
    conflict: float = 0.0
    """For an absent value: the share of the claim's other words in a sentence that gives a rival value."""
    misbound: float = 0.0
    """For a value that is there: how much better a rival value's sentence fits the claim than its own."""
    swapped: float = 0.0
    """The same within one sentence, by the words next to each value."""
    rival: int | None = None
    """The sentence with the strongest rival."""
    holders: tuple[int, ...] = ()
    """The sentences that state the claim's values."""
    spellings: tuple[tuple[str, str], ...] = ()
    """Each matched value as the claim writes it and as its sentence does, where they differ."""
    settled: frozenset[str] = frozenset()
    """The stems that spell matched values: "thirty" needs no other support beside "30"."""


def check_figures(claim: Wording, hints: frozenset[str], index: EvidenceIndex) -> FigureCheck:
    """Compares by value, so `$3450` is `$3,450.00` and `2 TB` is not `2 GB`."""
    values = [v for v in claim.values if not _NUMBERING.search(claim.text, max(0, v.start - 10), v.start)]
    check = FigureCheck()
    if not values:
        return check
    spelling = {
        key
        for value in values
        if not value.loose
        for key in content_stems(claim.text[value.start : value.end])
    }
    about = claim.keys - spelling
    wanted = index.wanted(about, hints - spelling)
    for value in values:
        before = claim.text[max(0, value.start - 24) : value.start]
        approximate = bool(_APPROXIMATE.search(before))
        stated = [pair for pair in index.values if same(value, pair[1], approximate)][:_MOST_COMPARED]
        if stated and value.kind == "date" and not _year_is_stated(value, index):
            stated = []
        if stated or _in_sources(value, claim, index):
            check.settled = check.settled.union(content_stems(claim.text[value.start : value.end]))
            check.matched += 1
            if stated and not value.loose:
                _bind(check, value, claim, stated, wanted, index)
        elif _is_conversion(value, values, index):
            check.settled = check.settled.union(content_stems(claim.text[value.start : value.end]))
        elif value.loose and not _counted_otherwise(value, claim, index):
            check.absent_loose += 1
        elif value.kind in ("link", "code"):
            check.absent_reference += 1
        else:
            check.absent += 1
            if not approximate and not _BOUND.search(before):
                _find_conflict(check, value, claim, about or hints, wanted, index)
    return check


def _rivals(value: Value, claim: Wording, index: EvidenceIndex) -> list[tuple[int, Value]]:
    """Values of the same sort that the claim does not itself state."""
    candidates = [pair for pair in index.values if rivals(value, pair[1])][:_MOST_COMPARED]
    return [pair for pair in candidates if not any(same(ours, pair[1]) for ours in claim.values)]


def _find_conflict(
    check: FigureCheck,
    value: Value,
    claim: Wording,
    about: frozenset[str],
    wanted: dict[str, float],
    index: EvidenceIndex,
) -> None:
    others = [pair for pair in _rivals(value, claim, index) if counts_the_same(value, pair[1])]
    if not others or not about or "=" in claim.text:
        return
    place = max((place for place, _ in others), key=lambda other: index.relevance(other, wanted))
    sentence, near = index.sentences[place], _near(claim, value)
    alike = not near or any(_fit(near, _near(sentence, given)) for other, given in others if other == place)
    shared = len(about & sentence.keys) + 0.5 * len(about & index.inherited(place) - sentence.keys)
    share = shared / len(about) * (1 if alike else 0.4)
    if share > check.conflict:
        check.conflict, check.rival = share, place


def _bind(
    check: FigureCheck,
    value: Value,
    claim: Wording,
    stated: list[tuple[int, Value]],
    wanted: dict[str, float],
    index: EvidenceIndex,
) -> None:
    home, twin = max(stated, key=lambda pair: index.relevance(pair[0], wanted))
    check.holders += (home,)
    spelling = claim.text[value.start : value.end], index.sentences[home].text[twin.start : twin.end]
    alike = (
        value.kind == twin.kind != "link" and bool(value.unit) == bool(twin.unit) and len(twin.readings) == 1
    )
    if alike and content_stems(spelling[0]) != content_stems(spelling[1]):
        check.spellings += (spelling,)
    homes = {place for place, _ in stated}
    others = {place for place, given in _rivals(value, claim, index) if counts_the_same(value, given)} - homes
    if others and wanted:
        place = max(sorted(others), key=lambda other: index.relevance(other, wanted))
        margin = (index.relevance(place, wanted) - index.relevance(home, wanted)) / sum(wanted.values())
        if margin > check.misbound:
            check.misbound, check.rival = margin, check.rival if check.conflict else place
    sentence = index.sentences[home]
    beside = [(same(value, given), given) for given in sentence.values if rivals(value, given)]
    if all(equal for equal, _ in beside):
        return
    ours = _near(claim, value)
    fits = [(equal, _fit(ours, _near(sentence, given))) for equal, given in beside]
    margin = max((fit for equal, fit in fits if not equal), default=0) - max(
        (fit for equal, fit in fits if equal), default=9
    )
    check.swapped = max(check.swapped, margin)


def _near(wording: Wording, value: Value) -> dict[str, float]:
    """The words around a value, up to the next value on each side, weighted by closeness."""
    left = max(
        (other.end for other in wording.values if other.end <= value.start and rivals(value, other)),
        default=0,
    )
    right = min(
        (other.start for other in wording.values if other.start >= value.end and rivals(value, other)),
        default=None,
    )
    before = content_stems(wording.text[left : value.start])[::-1][:_NEAR]
    after = content_stems(re.split(r"[,;]| and | but ", wording.text[value.end : right])[0])[:_NEAR]
    return {key: 1 / rank for side in (after, before) for rank, key in reversed(list(enumerate(side, 1)))}


def _fit(ours: dict[str, float], theirs: dict[str, float]) -> float:
    return sum((weight * theirs.get(key, 0)) ** 0.5 for key, weight in ours.items())


def _year_is_stated(date: Value, index: EvidenceIndex) -> bool:
    year = next(reading[0] for reading in date.readings if isinstance(reading, tuple))
    return not year or str(year) in index.postings or str(year) in index.sources


def _in_sources(value: Value, claim: Wording, index: EvidenceIndex) -> bool:
    if value.kind == "link":
        return any(same(value, given) for given in find_values(index.sources))
    # "H2O" and "H 2 O", or "idle_timeout" and "idle timeout", are one name.
    parts = content_stems(re.sub(r"(?<=[a-z])(?=\d)", " ", claim.text[value.start : value.end]))
    spaced = value.kind == "code" and len(parts) == 2 and (parts[0], parts[1]) in index.bigrams
    spaced = spaced or (
        value.kind == "code" and claim.text[value.start : value.end].removesuffix("s") in index.postings
    )
    return spaced or (is_year(value) and claim.text[value.start : value.end] in index.sources)


def _is_conversion(value: Value, values: list[Value], index: EvidenceIndex) -> bool:
    """In "400 °F (200 °C)" the second figure restates the first, in round numbers."""
    twins = (
        other for other in values if other.unit and other.unit != value.unit and same(value, other, True)
    )
    return bool(value.unit) and any(same(twin, given) for twin in twins for _, given in index.values)


def _counted_otherwise(value: Value, claim: Wording, index: EvidenceIndex) -> bool:
    """ "Two tablets" is a figure after all when a passage counts tablets."""
    counted = (given for _, given in index.values if value.noun and given.noun and given.kind == "quantity")
    cardinal = claim.text[value.start : value.end] in ("one", "two", "three", "zero", "once", "twice")
    return (
        cardinal
        and bool(content_stems(value.noun))
        and any(counts_the_same(value, given) for given in counted)
    )
