"""Keeps the entailment model's outputs on disk, since they take most of a fit's or a benchmark's time."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track

from gate.models.entailment import LABELS, EntailmentModel, Inference
from gate.verifier import entailment_folder
from gate.verifier.pairs import Pair
from gate.verifier.settings import VerifierSettings

_CHUNK = 50


class CachedEntailment:
    """Stands in for `EntailmentModel`. Delete `bench/.cache` to start afresh."""

    def __init__(self, settings: VerifierSettings) -> None:
        folder = entailment_folder(settings)
        self.model = EntailmentModel(folder, threads=1)
        self._threads = settings.verifier_threads
        path = Path(__file__).parent / ".cache" / f"{folder.name}.sqlite"
        path.parent.mkdir(exist_ok=True)
        self._database = sqlite3.connect(path, timeout=60, check_same_thread=False)
        self._database.execute("CREATE TABLE IF NOT EXISTS outputs (pair BLOB PRIMARY KEY, floats BLOB)")

    def get(self, pair: Pair) -> Inference | None:
        """None if the pair has not been run."""
        row = self._database.execute("SELECT floats FROM outputs WHERE pair = ?", [_key(pair)]).fetchone()
        return Inference(*np.split(np.frombuffer(row[0], np.float32), [len(LABELS)])) if row else None

    def fill(self, pairs: Sequence[Pair]) -> None:
        """Runs the pairs that are missing, one thread to a core."""
        missing = [pair for pair in dict.fromkeys(pairs) if self.get(pair) is None]
        chunks = [missing[first : first + _CHUNK] for first in range(0, len(missing), _CHUNK)]
        with ThreadPoolExecutor(self._threads) as threads:
            done = zip(chunks, threads.map(lambda chunk: list(self.model.infer(chunk)), chunks), strict=True)
            for chunk, results in track(
                done, "Entailment", len(chunks), console=Console(stderr=True), disable=len(chunks) < 5
            ):
                rows = [
                    (_key(chunk[place]), np.r_[found.logits, found.state].tobytes())
                    for place, found in results
                ]
                with self._database:
                    self._database.executemany("INSERT OR REPLACE INTO outputs VALUES (?, ?)", rows)

    def infer(self, pairs: Sequence[Pair]) -> Iterator[tuple[int, Inference]]:
        """See `EntailmentModel.infer`."""
        self.fill(pairs)
        return ((place, found) for place, pair in enumerate(pairs) if (found := self.get(pair)))


def _key(pair: Pair) -> bytes:
    return hashlib.sha256(json.dumps(pair).encode()).digest()[:16]
