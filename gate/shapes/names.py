"""The names that other libraries give our fields."""

from typing import Literal

Kind = Literal["text", "list", "object", "number", "label"]

OTHER_NAMES: dict[str, tuple[str, ...]] = {
    "query": ("user_input", "question", "input"),
    "answer": ("response", "actual_output", "actualOutput", "finalAnswer", "result", "data"),
    # Of two lists with the same texts the first is taken, so those with ids and scores lead.
    "passages": (
        "retrievedChunks",
        "source_nodes",
        "source_documents",
        "sourceDocuments",
        "documents",
        "retrieved_contexts",
        "retrieval_context",
        "retrievalContext",
        "contexts",
        "context",
    ),
    "history": ("chat_history",),
    "grounded": ("adherence_score",),
}
PASSAGE_IDS = "retrieved_context_ids"
DEEPEVAL_EVIDENCE = frozenset({"retrieval_context", "retrievalContext"})
"""Beside one of these, even a null one, `context` is what should have been retrieved."""

ROW_FIELDS: dict[str, Kind] = {"grounded": "label", "expected_decision": "text", "created_at": "text"}
"""What a file's row may say about its request."""
_REQUEST_FIELDS: dict[str, Kind] = {
    "query": "text",
    "answer": "text",
    "passages": "list",
    "id": "text",
    "policy": "text",
    "risk_level": "text",
    "history": "list",
    "retrieval_set_id": "text",
    "score_kind": "text",
    "metadata": "object",
}
_PARTS: dict[str, Kind] = {
    "passage.text": "text",
    "passage.id": "text",
    "passage.score": "number",
    "passage.source": "text",
    "passage.metadata": "object",
    "generator.model": "text",
    "generator.prompt_version": "text",
    "generator.prompt_tokens": "number",
    "generator.context_window": "number",
}
_NEVER_EVIDENCE: dict[str, Kind] = {
    "reference": "text",
    "reference_contexts": "list",
    "ground_truth": "text",
    "expected_output": "text",
}

MAPPABLE = _REQUEST_FIELDS | _PARTS | ROW_FIELDS
NAME_KINDS: dict[str, Kind] = {
    **_REQUEST_FIELDS,
    **ROW_FIELDS,
    **_NEVER_EVIDENCE,
    **{name: MAPPABLE[field] for field, names in OTHER_NAMES.items() for name in names},
    "generator": "object",
    PASSAGE_IDS: "list",
}
"""Every known top-level name. `gate.shapes.settings.field_kinds` adds a map's."""
