"""What a preset makes of a request and of its response."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeVar

from gate.refusal import Refusal

T = TypeVar("T")
Json = dict[str, Any]
Way = Literal["judged", "passed", "refused"]


class Unreadable(Refusal):
    """A successful response that cannot be judged, and so is not delivered. `why` never quotes it."""

    def __init__(self, why: str) -> None:
        super().__init__("upstream_unreadable", f"The upstream's response was not delivered: {why}.")


@dataclass(frozen=True)
class Reading:
    """One response."""

    cases: Sequence[Json]
    """A request of `/v1/gate` for each answer in it. A pure tool call has none."""
    clean: bool
    """Whether those answers are all the generated text that it holds."""
    rebuild: Callable[[Sequence[str | None]], bytes]
    """A body made from known fields alone, given for each case its fallback, or None if it is released."""


Reader = Callable[[bytes], Reading]


class Preset(Protocol):
    """One kind of upstream."""

    def way(self, method: str, path: str) -> Way:
        """What becomes of a request for this path, which has no slash at either end."""
        ...

    def ask(self, request: Json) -> tuple[Json, Reader]:
        """The fields that the request gives, and the reader of its response. Raises Refusal."""
        ...

    def error(self, problem: Json) -> Json | None:
        """A problem document as its clients expect errors. None leaves it as it is."""
        ...


def expect(value: object, kind: type[T], name: str, absent: T | None = None) -> T:
    """A part of a response. `absent` stands in for null, where that is allowed."""
    if value is None and absent is not None:
        return absent
    if type(value) is not kind:
        raise Unreadable(f"`{name}` is missing or has the wrong type")
    return value


def without(found: Json, *keys: str) -> Json:
    """The other fields of an object."""
    return {key: value for key, value in found.items() if key not in keys}


def continued(prefill: str, text: str) -> str:
    """The answer as its user reads it. A server may or may not repeat the start that it was given."""
    return text if text.startswith(prefill) else prefill + text
