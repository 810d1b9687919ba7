"""What a prompt is: instructions, their version, and the shape of the reply."""

from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Generic, Self, TypeVar

from pydantic import BaseModel

from rules.fingerprint import fingerprint

Reply = TypeVar("Reply", bound=BaseModel)


@dataclass(frozen=True)
class Prompt(Generic[Reply]):
    """A released version never changes: records and calibrations refer to it by name."""

    version: str
    system: str
    reply: type[Reply]

    def reworded(self, system: str) -> Self:
        """The same task under an operator's own instructions, versioned by their text."""
        return replace(self, version=f"file-{fingerprint(system)}", system=system)


def shipped(version: str, reply: type[Reply]) -> Prompt[Reply]:
    """The prompt whose instructions are in `prompts/texts/VERSION.txt`."""
    return Prompt(version, (files("prompts") / "texts" / f"{version}.txt").read_text("utf-8"), reply)
