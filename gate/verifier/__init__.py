"""The keyless verifier: checks claims against the passages on this machine."""

from gate.verifier.protocol import Verifier
from gate.verifier.settings import VerifierSettings


def load_verifier(settings: VerifierSettings) -> Verifier:
    """The configured verifier, ready to run."""
    # Imported here so that reading the settings does not load NumPy.
    from gate.verifier.fast import FastVerifier

    return FastVerifier()
