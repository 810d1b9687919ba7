"""Embeds a case on a thread of its own, or says why it did not."""

import asyncio
import hashlib
import threading
import time
from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from gate.case import Case
from gate.errors import SetupError
from rules.fingerprint import fingerprint

if TYPE_CHECKING:
    from gate.models.embedding import Vectors
    from gate.settings import Settings

NO_MODEL = "the fast verifier loads no embedding model"
BUSY = "the gate was too busy to compute embeddings"
TOO_LONG = "too much text to embed in time"
FAILED = "the embedding model failed"

# About a second and a half of one core.
_MOST_CHARACTERS = 40_000
_MOST_WAITING = 2
_MOST_SECONDS = 3.0


class Embedding(Protocol):
    """See `EmbeddingModel.embed`."""

    def embed(self, texts: Sequence[str]) -> "Vectors": ...


@dataclass(frozen=True)
class Embedded:
    """Unit vectors: the query's if there is one, each non-blank passage's, and each claim's."""

    query: "Vectors | None"
    passages: list["Vectors"]
    claims: list["Vectors"]


class Embedder:
    """The model, its thread, and the most recently used passage vectors."""

    def __init__(self, model: Embedding, cache_size: int) -> None:
        self.model = model
        self._cache: OrderedDict[bytes, Vectors] = OrderedDict()
        self._cache_size = cache_size
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="embed")
        self._places = threading.Semaphore(1 + _MOST_WAITING)

    async def embed(self, texts: Sequence[str]) -> "Vectors":
        """A unit vector for each text, however long that takes."""
        return await asyncio.wrap_future(self._thread.submit(self.model.embed, texts))

    async def embed_case(self, case: Case, deadline: float, patient: bool = False) -> Embedded | str:
        """The vectors, or why there are none. Only a `patient` caller waits out a queue or much text."""
        placed = self._places.acquire(blocking=False)
        if not placed and not patient:
            return BUSY
        stop = deadline if patient else min(deadline, time.monotonic() + _MOST_SECONDS)
        try:
            async with asyncio.timeout(stop - time.monotonic()):
                return await asyncio.wrap_future(self._thread.submit(self._vectors, case, stop, patient))
        except TimeoutError:
            return BUSY
        finally:
            if placed:
                self._places.release()

    def close(self) -> None:
        """Stops the thread."""
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _vectors(self, case: Case, stop: float, patient: bool) -> Embedded | str:
        passages = [passage.text for passage in case.trace.passages if passage.text.strip()]
        claims = [span.statement for span in case.claims]
        query = asked(case)
        texts = [query, *claims, *{text for text in passages if _key(text) not in self._cache}]
        # One text cannot be interrupted, so even a patient caller has a limit on each.
        if (max if patient else sum)(map(len, texts)) > _MOST_CHARACTERS:
            return TOO_LONG
        return Embedded(
            self._vector(query, stop) if query else None,
            [self._cached(text, stop) for text in passages],
            [self._vector(text, stop) for text in claims],
        )

    def _vector(self, text: str, stop: float) -> "Vectors":
        if time.monotonic() > stop:
            raise TimeoutError
        vector: Vectors = self.model.embed([text])[0]
        return vector

    def _cached(self, text: str, stop: float) -> "Vectors":
        key = _key(text)
        vector = self._cache.pop(key) if key in self._cache else self._vector(text, stop)
        self._cache[key] = vector
        if len(self._cache) > self._cache_size:
            self._cache.popitem(last=False)
        return vector


def asked(case: Case) -> str:
    """The query. One of a few words, such as "And for students?", is read after the user's last turn."""
    query = case.trace.query.strip()
    earlier = [turn.content for turn in case.trace.history if turn.role == "user" and turn.content != query]
    return f"{earlier[-1][-500:]} {query}" if earlier and 0 < len(query.split(maxsplit=6)) <= 6 else query


def _key(text: str) -> bytes:
    # A hash, so that the cache holds no user text and its size is bounded in bytes too.
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest()


def load_embedder(settings: "Settings") -> Embedder | None:
    """None under `fast`, which downloads and imports no model."""
    if settings.verifier == "fast":
        return None
    from gate.models.embedding import EmbeddingModel

    folder = embedding_folder(settings)
    try:
        model = EmbeddingModel(folder)
        model.embed(["ready"])
    except Exception as error:
        raise SetupError(f"The embedding model in {folder} does not run: {error}") from None
    return Embedder(model, settings.embedding_cache_size)


def embedding_folder(settings: "Settings") -> Path:
    """The prepared embedding model, fetched if it is not there yet."""
    from gate.models.catalog import EMBEDDING
    from gate.models.folders import prepared_folder

    model, copy = EMBEDDING, settings.embedding_model_dir
    if copy:
        copy = copy.expanduser()
        model = replace(model, name="local/embedding", revision=fingerprint(str(copy.resolve())))
    elif settings.embedding_model:
        name, _, revision = settings.embedding_model.partition("@")
        model = replace(model, name=name, revision=revision)
    return prepared_folder(model, settings.models_dir.expanduser(), copy)
