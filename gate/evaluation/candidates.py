"""Candidates: named changes to the settings, each run over the same cases."""

import difflib
import shlex
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from gate.errors import SetupError
from gate.judge.settings import JudgeSettings
from gate.pipeline import Job
from gate.settings import Settings, anchor_paths, read_toml
from gate.verifier.settings import VerifierSettings
from rules.frozen import Frozen
from rules.policy import Policy

UNCHANGED = "current"
_SETTINGS = (*JudgeSettings.model_fields, *VerifierSettings.model_fields, "deadline")
_EXAMPLE = 'such as "name=strict threshold=0.9"'

Changes = dict[str, Any]
Price = Annotated[float, Field(ge=0)]


class Prices(Frozen):
    """For a million tokens, in the user's currency."""

    input_price: Price
    output_price: Price

    def cost(self, input_tokens: int | None, output_tokens: int | None) -> float | None:
        """Null unless the API reported both counts."""
        if input_tokens is None or output_tokens is None:
            return None
        return (input_tokens * self.input_price + output_tokens * self.output_price) / 1e6


_KEYS = ("policy", *Policy.model_fields, *Prices.model_fields, *_SETTINGS)


@dataclass(frozen=True)
class Candidate:
    """One way to set up the gate."""

    name: str
    changes: Changes
    settings: Settings
    prices: Prices | None

    def job(self, job: Job) -> Job:
        """The row's job under this candidate, whose `policy` overrules the row's."""
        name = self.changes.get("policy", job.policy_name)
        return replace(job, policy_name=name, policy=self.settings.policies[name])


def load_candidates(
    base: Settings, file: Path | None, options: Sequence[str], prices: Changes
) -> list[Candidate]:
    """The file's candidates, then the command line's. With none, the settings as they are."""
    named = [*(_from_file(file) if file else ()), *map(_from_option, options)] or [(UNCHANGED, {})]
    names = [name for name, _ in named]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise SetupError(f"Two candidates are named `{repeated[0]}`. Give each its own `name`.")
    return [_candidate(name, changes, base, prices) for name, changes in named]


def _from_option(option: str) -> tuple[str, Changes]:
    words = shlex.shlex(option, posix=True)
    # A backslash is part of a Windows path, and `#` may be part of a name.
    words.whitespace_split, words.escape, words.commenters = True, "", ""
    words.whitespace += ","
    try:
        pairs = [word.partition("=") for word in words]
    except ValueError:
        raise SetupError(f"--candidate {option!r} has a quote that is not closed.") from None
    if not all(key and value for key, _, value in pairs):
        raise SetupError(f"--candidate {option!r} must be KEY=VALUE pairs, {_EXAMPLE}.")
    changes = {key: value for key, _, value in pairs}
    if len(changes) < len(pairs):
        raise SetupError(f"--candidate {option!r} repeats a key. Give one --candidate for each value.")
    return changes.pop("name", option.strip() or UNCHANGED), changes


def _from_file(path: Path) -> list[tuple[str, Changes]]:
    tables = read_toml(path)
    found = tables.pop("candidates", None)
    if tables or not found or not isinstance(found, dict) or {type(one) for one in found.values()} != {dict}:
        raise SetupError(f"{path} must hold a table for each candidate, such as [candidates.strict].")
    return [(name, anchor_paths(changes, path)) for name, changes in found.items()]


def _candidate(name: str, changes: Changes, base: Settings, prices: Changes) -> Candidate:
    def among(keys: Container[str]) -> Changes:
        return {key: value for key, value in changes.items() if key in keys}

    for key in changes:
        if key not in _KEYS:
            close = difflib.get_close_matches(key.lower().removeprefix("gate_"), _KEYS, n=1)
            hint = f"Did you mean `{close[0]}`?" if close else f"Choose from: {', '.join(_KEYS)}."
            raise SetupError(f"Candidate `{name}`: `{key}` is not a key of a candidate. {hint}")
    if changes.get("policy", "default") not in list(base.policies):
        raise SetupError(f"Candidate `{name}`: `policy` must be one of: {', '.join(base.policies)}.")
    try:
        edits = among(Policy.model_fields)
        policies = {key: Policy(**dict(policy) | edits) for key, policy in base.policies.items()}
        values: Changes = dict(base) | among(_SETTINGS) | {"policies": policies}
        if base.judge not in ("local", values["judge"]):
            # One provider's model is no default for another.
            values["judge_model"] = changes.get("judge_model")
        settings = Settings(**values)
        if settings.judge == "local" and (idle := among(JudgeSettings.model_fields).keys() - {"judge"}):
            fix = "Set GATE_JUDGE=anthropic, or add judge=anthropic or judge=openai."
            raise SetupError(f"Candidate `{name}`: `{min(idle)}` does nothing with the LLM judge off. {fix}")
        # The flags price the configured model, and say nothing of another.
        given = (prices if settings.llm_model == base.llm_model else {}) | among(Prices.model_fields)
        return Candidate(name, changes, settings, Prices(**given) if given else None)
    except ValidationError as error:
        faults = (f"`{'.'.join(map(str, fault['loc']))}`: {fault['msg']}." for fault in error.errors())
        raise SetupError(f"Candidate `{name}`: {' '.join(faults)}") from None
