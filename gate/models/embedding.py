"""Runs a sentence-embedding model, with mean pooling."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from gate.models.runtime import open_session

Vectors = NDArray[np.float32]

# The length that all-MiniLM-L6-v2 is published with.
_WINDOW_TOKENS = 256


class EmbeddingModel:
    """Thread-safe. Each call uses one core."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_WINDOW_TOKENS)
        self._tokenizer.encode_special_tokens = True
        self._session = open_session(folder / "model.onnx", threads=1)
        self._inputs = [given.name for given in self._session.get_inputs()]

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A unit vector for each text. A long text is read whole, a window at a time."""
        return np.stack([self._vector(text) for text in texts])

    def _vector(self, text: str) -> Vectors:
        first = self._tokenizer.encode(text)
        total = np.sum([self._token_sum(window) for window in (first, *first.overflowing)], axis=0)
        return np.asarray(total / np.linalg.norm(total), np.float32)

    def _token_sum(self, window: Encoding) -> Vectors:
        # One window a run: the int8 model scales a whole batch at once, so its rows would affect each other.
        ids = np.array([window.ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        return np.asarray(states[0].sum(axis=0), np.float32)
