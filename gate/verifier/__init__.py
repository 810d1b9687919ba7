"""The keyless verifier: checks claims against the passages on this machine."""

from pathlib import Path

from gate.verifier.protocol import Verifier
from gate.verifier.settings import VerifierSettings


def load_verifier(settings: VerifierSettings) -> Verifier:
    """The configured verifier, ready to run. A missing model stops the start: `fast` never stands in."""
    # Imported here so that reading the settings loads neither NumPy nor ONNX Runtime.
    if settings.verifier == "fast":
        from gate.verifier.fast import FastVerifier

        return FastVerifier()
    from gate.models.entailment import EntailmentModel
    from gate.verifier.standard import StandardVerifier

    return StandardVerifier(EntailmentModel(entailment_folder(settings), settings.verifier_threads))


def entailment_folder(settings: VerifierSettings) -> Path:
    """The prepared entailment model, fetched if it is not there yet."""
    from gate.models.catalog import ENTAILMENT
    from gate.models.folders import prepared_folder

    return prepared_folder(ENTAILMENT, settings.models_dir.expanduser(), settings.entailment_model_dir)
