"""The pretrained models that the gate uses, and how each is made ready to run."""

import hashlib
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gate.errors import SetupError


@dataclass(frozen=True)
class Model:
    """A repository on Hugging Face at one revision."""

    name: str
    revision: str
    files: tuple[str, ...]
    prepare: Callable[[Path, Path], None]
    """Turns a folder with `files` into a folder that the runner reads."""
    layout: int = 1
    """Raised when `prepare` writes something else, so that old folders are not reused."""


_ENTAILMENT_WEIGHTS_SHA256 = "06d6fd89edd4f97816831626daafbdb0b029cf63bae8edc0bccab1d64e2e7707"


def _prepare_entailment(source: Path, target: Path) -> None:
    import numpy as np
    from safetensors import safe_open

    from gate.models import deberta

    with (source / "model.safetensors").open("rb") as weights:
        if hashlib.file_digest(weights, "sha256").hexdigest() != _ENTAILMENT_WEIGHTS_SHA256:
            raise SetupError(f"{source} does not hold the weights that the verifier was fitted to")
    config = json.loads((source / "config.json").read_bytes())
    with safe_open(source / "model.safetensors", "np") as tensors:
        np.save(target / "embeddings.npy", tensors.get_tensor("deberta.embeddings.word_embeddings.weight"))
    # Opened again, so that the embeddings' pages have left memory.
    with safe_open(source / "model.safetensors", "np") as tensors:
        graph = deberta.build(lambda name: tensors.get_tensor(name).astype(np.float32), config)
    (target / "model.onnx").write_bytes(graph)
    for name in ("config.json", "tokenizer.json"):
        shutil.copyfile(source / name, target / name)


ENTAILMENT = Model(
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    ("config.json", "tokenizer.json", "model.safetensors"),
    _prepare_entailment,
)


_EMBEDDING_FILES = {"tokenizer.json": "tokenizer.json", "onnx/model_quantized.onnx": "model.onnx"}


def _prepare_embedding(source: Path, target: Path) -> None:
    for theirs, ours in _EMBEDDING_FILES.items():
        shutil.copyfile(source / theirs, target / ours)


EMBEDDING = Model(
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    tuple(_EMBEDDING_FILES),
    _prepare_embedding,
)
