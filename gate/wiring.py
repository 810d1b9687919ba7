"""Builds the parts that the settings describe."""

import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from gate.errors import SetupError
from gate.forensics.embedder import load_embedder
from gate.judge import load_judge
from gate.pipeline import Pipeline
from gate.settings import Settings
from gate.verifier import load_verifier
from rules.diagnosis.packs import load_pack

if TYPE_CHECKING:
    from audit.store import Store


def build_pipeline(settings: Settings) -> Pipeline:
    """The pipeline, with its models and judge loaded."""
    pack = load_pack(settings.pack, settings.min_score)
    return Pipeline(
        load_verifier(settings), load_judge(settings), settings.deadline, load_embedder(settings), pack
    )


@contextmanager
def store_url(settings: Settings) -> Iterator[str]:
    """The configured Redis, or else the embedded server, which runs while anyone is inside this block."""
    if settings.redis_url:
        yield settings.redis_url.get_secret_value()
        return
    if sys.platform == "win32":
        raise SetupError("There is no embedded store on Windows. Set GATE_REDIS_URL.")
    from audit.embedded import EmbeddedError, embedded_server

    try:
        with embedded_server(settings.data_dir / "store") as url:
            yield url
    except EmbeddedError as error:
        fix = "Set GATE_DATA_DIR to another folder, or GATE_REDIS_URL to a Redis server."
        raise SetupError(f"The embedded store did not start: {error}. {fix}") from None


def build_store(settings: Settings, url: str) -> "Store":
    """The store at `url`. It connects on first use."""
    # Imported here so that `gate check` does not pay for the Redis client.
    from audit.connection import Retention, connect
    from audit.review import Terms
    from audit.store import Store

    try:
        redis = connect(url)
    except ValueError:
        # The URL can hold a password, so it is not shown.
        raise SetupError(
            "GATE_REDIS_URL must look like redis://HOST:6379/0, rediss://... or unix://..."
        ) from None
    retention = Retention(
        record=timedelta(days=settings.record_retention_days),
        text=timedelta(days=settings.text_retention_days),
        idempotency=timedelta(hours=settings.idempotency_hours),
    )
    hash_key = settings.hash_key.get_secret_value() if settings.hash_key else None
    terms = Terms(
        capacity=settings.review_capacity,
        wait=timedelta(hours=settings.review_expiry_hours),
        lease=timedelta(seconds=settings.review_lease_seconds),
        outbox=settings.webhook_capacity if settings.webhook_url else 0,
        quiet=timedelta(seconds=settings.webhook_quiet_seconds),
    )
    embedded = not settings.redis_url
    return Store(redis, settings.redis_prefix, retention, hash_key, embedded=embedded, terms=terms)


@asynccontextmanager
async def open_store(settings: Settings) -> AsyncIterator["Store"]:
    """The store, for the length of a command. Its failures become SetupError."""
    from audit.connection import StoreUnavailable

    with store_url(settings) as url:
        store = build_store(settings, url)
        try:
            yield store
        except StoreUnavailable as error:
            raise SetupError(f"Redis is away or refuses ({error}). Check GATE_REDIS_URL.") from None
        finally:
            await store.aclose()
