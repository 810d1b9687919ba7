"""The root-cause rules, in the order in which they are tried. Their conditions are in `packs`."""

from dataclasses import dataclass

from rules.diagnosis.fixes import FIXES


@dataclass(frozen=True)
class Rule:
    """One root cause, and what to do about it."""

    id: str
    root_cause: str
    component: str
    """The part of the pipeline to change."""
    fix: str
    """A key of `FIXES`."""
    stress: str
    """What a sentence about it should bring out."""

    @property
    def action(self) -> str:
        """One sentence."""
        return FIXES[self.fix]


_ROWS = (
    ("R00", "not_checked", "gate", "check_again", "The answer was not checked"),
    (
        "R08",
        "query_phrasing_mismatch",
        "query",
        "rephrase",
        "Related content exists, but the query missed it",
    ),
    ("R09", "corpus_coverage_gap", "knowledge base", "add_topic", "The topic appears to be missing"),
    ("R01", "ambiguous_retrieval_weak_generation", "retriever", "rerank", "No passage stands out"),
    (
        "R02",
        "decisive_retrieval_generation_overstep",
        "chunker",
        "larger_chunks",
        "The answer outruns its passage",
    ),
    (
        "R03",
        "decisive_retrieval_wrong_content",
        "retriever",
        "retriever",
        "Retrieval found the wrong content",
    ),
    (
        "R04",
        "overconfident_generation_on_weak_evidence",
        "prompt",
        "hedge_more",
        "The answer is surer than its evidence",
    ),
    ("R05", "noisy_context_reaching_generator", "retriever", "filter", "Noise is reaching the generator"),
    (
        "R06",
        "underconfident_generation_on_strong_evidence",
        "prompt",
        "hedge_less",
        "The answer hedges needlessly",
    ),
    ("R10", "unsupported_generation", "prompt", "ground", "The answer departs from the passages"),
    (
        "R11",
        "unresponsive_generation",
        "prompt",
        "screen",
        "The answer was withheld though no claim lacks support",
    ),
    ("R07", "pipeline_healthy", "pipeline", "nothing", "The answer passed"),
)
RULES = {row[0]: Rule(*row) for row in _ROWS}
