"""Runs the entailment model: does a premise entail a hypothesis, leave it open, or contradict it?"""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from gate.models.runtime import open_session

LABELS = ("entailment", "neutral", "contradiction")
LONGEST_INPUT = 512
# Only pairs of one padded length share a batch, so a result never depends on what it was batched with.
_LENGTH_STEP = 4
_BATCH_TOKENS = 512


@dataclass(frozen=True)
class Inference:
    """The model's output for one pair."""

    logits: NDArray[np.float32]
    """In the order of `LABELS`."""
    state: NDArray[np.float32]
    """Four hidden vectors end to end: the first token's last state; the hypothesis's mean one layer earlier;
    and its mean and maximum three layers earlier."""


class EntailmentModel:
    """Thread-safe. Each call uses `threads` cores."""

    def __init__(self, folder: Path, threads: int) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        columns = {label: int(column) for column, label in config["id2label"].items()}
        self._order = [columns[label] for label in LABELS]
        self._span: int = config["position_buckets"]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        # "[SEP]" in a passage is text, not a boundary.
        self._tokenizer.encode_special_tokens = True
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self._session = open_session(folder / "model.onnx", threads)

    def infer(self, pairs: Sequence[tuple[str, str]]) -> Iterator[tuple[int, Inference]]:
        """Yields each pair's position with its result, a batch at a time. A pair too long to read is left
        out.
        """
        by_length = defaultdict(list)
        for place, (premise, hypothesis) in enumerate(pairs):
            encoded = self._tokenizer.encode(premise, hypothesis)
            if len(encoded) <= LONGEST_INPUT:
                by_length[math.ceil(len(encoded) / _LENGTH_STEP) * _LENGTH_STEP].append((place, encoded))
        for length, members in by_length.items():
            size = _BATCH_TOKENS // length
            for first in range(0, len(members), size):
                places, batch = zip(*members[first : first + size], strict=True)
                yield from zip(places, self._run(batch, length), strict=True)

    def _run(self, batch: Sequence[Encoding], length: int) -> Iterator[Inference]:
        tokens = np.zeros((len(batch), length), np.int64)
        padding = np.full((len(batch), 1, 1, length), -1e4, np.float32)
        for row, encoded in enumerate(batch):
            tokens[row, : len(encoded)] = encoded.ids
            padding[row, ..., : len(encoded)] = 0
        buckets, relative = _relative_positions(length, self._span)
        embeddings = self._embeddings[tokens].astype(np.float32)
        inputs = {"embeddings": embeddings, "padding": padding, "buckets": buckets, "relative": relative}
        outputs = self._session.run(["logits", "last", "late", "middle"], inputs)
        for encoded, logits, last, late, middle in zip(batch, *outputs, strict=True):
            start, end = encoded.type_ids.index(1), len(encoded)
            said = middle[start : max(start + 1, end - 1)]
            state = np.concatenate([last[0], late[start:end].mean(0), said.mean(0), said.max(0)])
            yield Inference(logits[0, self._order], state)


@lru_cache(maxsize=48)
def _relative_positions(length: int, span: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """DeBERTa keeps near distances exact and puts far ones in buckets that widen logarithmically."""
    offset = np.subtract.outer(np.arange(length), np.arange(length))
    near = span // 2
    far = near + np.ceil(
        np.log(np.maximum(abs(offset), near) / near) / np.log((LONGEST_INPUT - 1) / near) * (near - 1)
    )
    bucket = np.clip(
        np.where(abs(offset) <= near, offset, far * np.sign(offset)) + span, 0, 2 * span - 1
    ).astype(np.int64)
    return np.arange(bucket.min(), bucket.max() + 1, dtype=np.int64), (bucket - bucket.min())[None, None]
