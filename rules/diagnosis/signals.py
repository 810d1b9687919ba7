"""What was measured about one trace. It holds no user text, unless an LLM suggested questions."""

from typing import Literal

from pydantic import Field

from rules.frozen import Frozen

MismatchType = Literal["query_mismatch", "coverage_gap", "ambiguous"]


class SuggestedQuestion(Frozen):
    """A question that the retrieved passages do answer."""

    question: str
    passage_id: str


class QueryFit(Frozen):
    """Whether the query and the passages missed each other."""

    triggered: bool = False
    """The answer was withheld or declined, and the passages do not appear to answer the query."""
    mismatch_type: MismatchType | None = None
    """`query_mismatch`: the passages are on the query's topic. `coverage_gap`: they are off it."""
    suggested_questions: tuple[SuggestedQuestion, ...] = ()
    """Only from `/v1/analyze` with an LLM."""


class Forensics(Frozen):
    """The signals, a set that may grow. One that is null has its reason in `unavailable`."""

    passage_count: int | None = None
    score_source: Literal["caller", "embeddings"] | None = None
    """Whose scores the five shape signals describe: the caller's similarities, or the gate's cosines."""
    score_entropy: float | None = None
    """How evenly the scores are spread. Its ceiling is the logarithm of the number of passages."""
    normalized_entropy: float | None = None
    """`score_entropy` over its ceiling."""
    score_gap: float | None = None
    """The best score less the second."""
    decay_rate: float | None = None
    """How fast the scores fall with rank."""
    tail_mass: float | None = None
    """The share of all score that lies below the second passage."""
    centroid_distance: float | None = None
    """Cosine distance from the query to the mean passage."""
    chunk_spread: float | None = None
    """Mean cosine distance between passages."""
    query_isolation: float | None = None
    """`centroid_distance` over the passages' own mean distance to their mean."""
    best_relevance: float | None = None
    """The highest cosine between the query and a passage."""
    noise_fraction: float | None = None
    """The share of passages that have nothing to do with the query."""
    query_coverage: float | None = None
    """The largest share of the query's subject words that one passage holds."""
    answerable: bool | None = None
    """Whether the passages appear to hold what was asked."""
    faithfulness_score: float | None = None
    """Supported claims over checkable claims."""
    unattributed_fraction: float | None = None
    """The share of claims that resemble no passage. Resemblance is never evidence of support."""
    weak_match_fraction: float | None = None
    """The share of claims that resemble a passage only loosely."""
    overconfident_fraction: float | None = None
    """The share of claims that are stated flatly and not supported."""
    underconfident_fraction: float | None = None
    """The share of claims that are hedged though their evidence is not."""
    cut_evidence_fraction: float | None = None
    """The share of claims that lack support and whose closest passage breaks off mid-sentence."""
    lowest_score: float | None = None
    """The caller's lowest similarity."""
    context_usage: float | None = None
    """`generator.prompt_tokens` over `generator.context_window`."""
    duplicate_overlap: float | None = None
    """The highest word Jaccard between two passages, or 0 if no pair is close to being duplicates."""
    longest_passage: int | None = None
    """In characters."""
    query_fit: QueryFit = QueryFit()
    unavailable: dict[str, str] = Field(default_factory=dict)
    """For each null signal, why."""


SIGNALS = tuple(name for name in Forensics.model_fields if name not in ("query_fit", "unavailable"))


def unmeasured(reason: str) -> Forensics:
    """Every signal null, for one reason."""
    return Forensics(unavailable=dict.fromkeys(SIGNALS, reason))
