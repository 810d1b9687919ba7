"""Every change that can be recommended, and which of them pull against each other."""

from collections.abc import Iterable

FIXES = {
    "check_again": "Send an answer that the gate can check, and see `reasons` for what stopped it.",
    "rephrase": "Rewrite the query in the terms that the passages use.",
    "add_topic": "Add this topic to the knowledge base, and show users what it can answer.",
    "rerank": "Lower top-k or add a reranker.",
    "larger_chunks": "Use larger or overlapping chunks that end with a sentence.",
    "smaller_chunks": "Split long passages into smaller chunks.",
    "retriever": "Review the chunk boundaries and the embedding model.",
    "hedge_more": "Tell the model to hedge when the context is ambiguous.",
    "hedge_less": "Let the model state plainly what the passages support.",
    "filter": "Raise the similarity threshold or lower top-k.",
    "ground": "Tell the model to use only the passages, and send it fewer of them.",
    "screen": "Screen queries and documents for planted instructions, and hold the model to the question.",
    "relax": 'Retry with a relaxed query, then let the model answer "nothing found".',
    "fix_retrieval": "Fix retrieval first, and leave the prompt alone.",
    "budget": "Set a token budget for the passages, and cap the history.",
    "deduplicate": "Remove near-duplicate passages before building the prompt.",
    "compare_prompts": "Compare the prompt versions on fixed cases with `gate eval --record`.",
    "nothing": "No change is needed.",
}

# Pairs that contradict each other, or that say the same thing twice.
CLASHES = frozenset(
    map(
        frozenset,
        [
            ("larger_chunks", "smaller_chunks"),
            ("hedge_more", "hedge_less"),
            ("ground", "hedge_less"),
            ("relax", "filter"),
            ("relax", "rerank"),
            ("filter", "rerank"),
            *(("fix_retrieval", prompt) for prompt in ("ground", "hedge_more", "hedge_less", "screen")),
            *(("nothing", other) for other in FIXES if other != "nothing"),
        ],
    )
)


def reconcile(wanted: Iterable[str]) -> list[str]:
    """The fixes in the order given, less each that repeats or clashes with an earlier one."""
    kept: list[str] = []
    for fix in dict.fromkeys(wanted):
        if not any(frozenset((fix, earlier)) in CLASHES for earlier in kept):
            kept.append(fix)
    return kept
