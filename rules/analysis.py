"""A decision with its diagnosis put into words."""

from typing import Literal

from rules.decision import Decision
from rules.frozen import Frozen


class Wording(Frozen):
    """Who wrote the words. It holds no user text."""

    source: Literal["template", "llm", "action"]
    """Of `recommendation`. `action` is the rule's own, in place of an LLM's sentence that was not usable."""
    model: str | None = None
    prompt_versions: tuple[str, ...] = ()
    input_tokens: int | None = None
    output_tokens: int | None = None
    rejected: dict[str, str]
    """Why the LLM's `recommendation`, `suggested_questions` or explanation of a signal was not used."""


class Analysis(Decision):
    """A decision with the full diagnosis. It is not stored, so its `id` cannot be looked up."""

    root_cause: str
    """The name of the rule in `rule_id`."""
    component: str
    """The part of the pipeline to change."""
    explanations: dict[str, str]
    """Each signal in at most 30 plain words."""
    question_similarity: float | None
    """The suggested questions' mean cosine to the query. Null without questions or embeddings."""
    wording: Wording
