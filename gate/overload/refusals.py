"""The refusals of a gate that is full, and of a client that is slow."""

from typing import Literal

from gate.refusal import Refusal

Cause = Literal["requests", "bytes", "cpu", "connections"]
Phase = Literal["headers", "body", "reply"]

_FULL: dict[Cause, str] = {
    "requests": "Too many requests are in flight (`max_in_flight`).",
    "bytes": "Too many large bodies are in flight (`max_in_flight_bytes`).",
    "cpu": "Too many answers are waiting for the CPU to check this one in time (`deadline`).",
    "connections": "Too many connections are open (`max_connections`).",
}


class Overloaded(Refusal):
    """Nothing was recorded, so the caller can try again here or at another replica."""

    def __init__(self, cause: Cause) -> None:
        super().__init__("overloaded", f"{_FULL[cause]} Try again.")
        self.cause = cause


def too_slow(phase: Phase, seconds: float) -> Refusal:
    """The refusal of a request that did not arrive in time."""
    return Refusal("request_timeout", f"The {phase} did not arrive within {seconds:g} s (`client_timeout`).")
