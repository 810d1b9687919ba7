"""The scorer versions that settings would give, found without loading a model or calling one."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from audit.replay import Running
from gate.judge import load_judge
from gate.judge.endpoint import KEY_VARIABLES
from gate.models.entailment import Inference
from gate.pipeline import Pipeline
from gate.settings import Settings
from gate.verifier import load_verifier
from gate.verifier.pairs import Pair
from gate.verifier.standard import StandardVerifier


class _NoModel:
    def infer(self, pairs: Sequence[Pair]) -> Iterator[tuple[int, Inference]]:
        raise RuntimeError("This verifier was built only for its version.")


async def policies_with_scorers(settings: Settings) -> Running:
    """Each policy, with the `scorer_version` that a gate with these settings would report."""
    verifier = StandardVerifier(_NoModel()) if settings.verifier == "standard" else load_verifier(settings)
    with _placeholder_key(KEY_VARIABLES.get(settings.judge)):
        pipeline = Pipeline(verifier, load_judge(settings), settings.deadline)
    try:
        return {name: (policy, pipeline.scorer_version(policy)) for name, policy in settings.policies.items()}
    finally:
        await pipeline.aclose()


@contextmanager
def _placeholder_key(name: str | None) -> Iterator[None]:
    """A judge is not built without a key, but its version does not depend on one."""
    if name is None:
        yield
        return
    given = os.environ.get(name)
    os.environ[name] = "never-sent"
    try:
        yield
    finally:
        if given is None:
            del os.environ[name]
        else:
            os.environ[name] = given
