"""What a caller sends: a query, the retrieved passages and the generated answer."""

import math
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from rules.fingerprint import fingerprint
from rules.frozen import Frozen

RiskLevel = Literal["low", "medium", "high"]
ScoreKind = Literal["similarity", "distance", "bm25", "rrf"]


def _integer_as_text(value: object) -> object:
    return str(value) if type(value) is int else value


def _finite_or_none(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


Identifier = Annotated[str, BeforeValidator(_integer_as_text), Field(max_length=1024)]
Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
Metadata = Annotated[dict[str, Any], BeforeValidator(lambda value: {} if value is None else value)]
Count = Annotated[int, Field(ge=0, le=10**12)]


class Passage(Frozen):
    """One retrieved passage. A bare string stands for a passage with only `text`."""

    id: Identifier = ""
    """Defaults to its position from 1. A repeated id gets `#2`, `#3` and so on."""
    text: Text
    score: Annotated[float | None, Field(allow_inf_nan=True), AfterValidator(_finite_or_none)] = None
    """The retriever's score, on any scale. NaN and infinity count as absent."""
    source: str | None = None
    """Where it came from: a URL, a file name or a title."""
    metadata: Metadata = Field(default_factory=dict)
    """Anything else, such as recency or authority."""

    @model_validator(mode="before")
    @classmethod
    def _from_string(cls, value: object) -> object:
        return {"text": value} if isinstance(value, str) else value

    @field_validator("id", mode="before")
    @classmethod
    def _null_id(cls, value: object) -> object:
        return "" if value is None else value


class Turn(Frozen):
    """An earlier turn of the conversation: context for the query, never evidence."""

    role: str
    content: Text


class Generator(Frozen):
    """What wrote the answer."""

    model: Identifier | None = None
    prompt_version: Identifier | None = None
    prompt_tokens: Count | None = None
    context_window: Count | None = None


class Trace(Frozen):
    """One answer to check, with what it was generated from."""

    query: Text = ""
    """The user's question. It may be empty, and it is never evidence."""
    answer: Text
    """The generated answer, as the user would see it."""
    passages: tuple[Passage, ...] = ()
    """The retrieved passages: the only evidence."""
    id: Identifier | None = None
    """The caller's id, echoed as `request_id`."""
    policy: Identifier | None = None
    """A policy name from `gate.toml`."""
    risk_level: RiskLevel | None = None
    """Can only raise the policy's risk level."""
    history: tuple[Turn, ...] = ()
    retrieval_set_id: Identifier | None = None
    """Defaults to a hash of the passages."""
    score_kind: ScoreKind | None = None
    """What the passages' scores mean."""
    generator: Generator | None = None
    metadata: Metadata = Field(default_factory=dict)

    @field_validator("passages", "history", mode="before")
    @classmethod
    def _null_list(cls, value: object) -> object:
        return () if value is None else value

    @field_validator("passages")
    @classmethod
    def _tell_apart(cls, passages: tuple[Passage, ...]) -> tuple[Passage, ...]:
        given = {passage.id for passage in passages}
        taken: set[str] = set()
        named = []
        for position, passage in enumerate(passages, 1):
            name = base = passage.id or str(position)
            repeat = 1
            while name in taken or (name != passage.id and name in given):
                repeat += 1
                name = f"{base[:1000]}#{repeat}"
            taken.add(name)
            named.append(passage if name == passage.id else passage.model_copy(update={"id": name}))
        return tuple(named)

    def retrieval_set(self) -> str:
        """The caller's id for these passages, or a hash of their text."""
        return self.retrieval_set_id or fingerprint([passage.text for passage in self.passages])
