"""Builds the parts that the settings describe."""

import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING
from urllib.parse import quote

from pydantic import SecretStr

from gate.errors import SetupError
from gate.forensics.embedder import load_embedder
from gate.judge import load_judge
from gate.pipeline import Pipeline
from gate.settings import Settings
from gate.verifier import load_verifier
from rules.diagnosis.packs import load_pack

if TYPE_CHECKING:
    from audit.spool import Spool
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


def build_spool(settings: Settings) -> "Spool | None":
    """A folder for each key prefix, so that gates which share a data folder do not swap decisions."""
    if sys.platform == "win32":
        return None
    from audit.spool import Spool

    name = f"prefix-{quote(settings.redis_prefix, safe='')}"
    return Spool(settings.data_dir / "spool" / name, settings.spool_bytes)


def build_store(settings: Settings, url: str, spool: "Spool | None" = None) -> "Store":
    """The store at `url`. It connects on first use."""
    # Imported here so that `gate check` does not pay for the Redis client.
    from audit.connection import Access, Retention, connect
    from audit.review import Terms
    from audit.store import Store

    access = Access(
        password=_secret(settings.redis_password),
        sentinel_password=_secret(settings.redis_sentinel_password),
        ca_file=settings.redis_ca_file,
        cert_file=settings.redis_cert_file,
        key_file=settings.redis_key_file,
    )
    if not settings.redis_url and access != Access():
        raise SetupError(
            "Redis's passwords and TLS files need GATE_REDIS_URL. The embedded store takes none."
        )
    try:
        redis = connect(url, access)
    except ValueError as error:
        raise SetupError(str(error)) from None
    retention = Retention(
        record=timedelta(days=settings.record_retention_days),
        text=timedelta(days=settings.text_retention_days),
        idempotency=timedelta(hours=settings.idempotency_hours),
    )
    terms = Terms(
        capacity=settings.review_capacity,
        wait=timedelta(hours=settings.review_expiry_hours),
        lease=timedelta(seconds=settings.review_lease_seconds),
        outbox=settings.webhook_capacity if settings.webhook_url else 0,
        quiet=timedelta(seconds=settings.webhook_quiet_seconds),
    )
    hash_key, embedded = _secret(settings.hash_key), not settings.redis_url
    return Store(
        redis, settings.redis_prefix, retention, hash_key, embedded=embedded, terms=terms, spool=spool
    )


def _secret(setting: SecretStr | None) -> str | None:
    return setting.get_secret_value() if setting else None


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
