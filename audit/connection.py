"""How every class that talks to Redis connects and fails."""

import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.asyncio.sentinel import Sentinel, SentinelConnectionPool
from redis.backoff import NoBackoff
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import RedisError, ResponseError
from redis.exceptions import TimeoutError as RedisTimeoutError

TIMEOUT_SECONDS = 2
# Short, so that the next Sentinel is asked within one request's patience.
_SENTINEL_SECONDS = 0.5
_SENTINEL_PORT = 26379
_URL_SHAPES = (
    "GATE_REDIS_URL must look like redis://HOST:6379/0, rediss://..., unix://... "
    "or redis+sentinel://HOST:26379,HOST:26379/MASTER/0"
)

probing: ContextVar[bool] = ContextVar("probing", default=False)
"""True in a task that may wait for a Redis that others avoid."""


class StoreUnavailable(Exception):
    """Redis is away or refuses. The message has only the kind of error: Redis's own can quote a command."""

    def __init__(self, cause: str, *, answered: bool = False) -> None:
        super().__init__(cause)
        self.answered = answered
        """True if Redis is there, and refused."""


@dataclass(frozen=True)
class Retention:
    """How long each thing is kept. Nothing outlives its record."""

    record: timedelta
    text: timedelta
    idempotency: timedelta

    def after(self, age: timedelta) -> "Retention":
        """What is left for a decision of this age."""
        spans = (self.record, min(self.text, self.record), min(self.idempotency, self.record))
        return Retention(*(max(timedelta(), span - age) for span in spans))


@dataclass(frozen=True)
class Access:
    """What a connection needs beside its URL."""

    password: str | None = field(default=None, repr=False)
    sentinel_password: str | None = field(default=None, repr=False)
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None


class Pool(BlockingConnectionPool):
    """Waits for a free connection, but not for a server that is known to hang."""

    _avoided_until = 0.0

    def avoid(self, seconds: float) -> None:
        """For this long, every command but a probe's fails at once."""
        self._avoided_until = time.monotonic() + seconds

    async def get_connection(self, *_: Any, **__: Any) -> Any:
        if time.monotonic() < self._avoided_until and not probing.get():
            raise RedisTimeoutError
        return await super().get_connection()  # type: ignore[no-untyped-call]


class SentinelPool(SentinelConnectionPool, Pool):  # type: ignore[misc]
    """Its connections go to whichever server the Sentinels name as master."""

    async def aclose(self) -> None:
        await super().aclose()
        await self.sentinel_manager.aclose()


def connect(url: str, access: Access | None = None) -> Redis:
    """A client that gives up quickly. A ValueError says what is wrong, and shows no secret."""
    access = access or Access()
    scheme = url.partition("://")[0].lower()
    options = {
        "decode_responses": True,
        "max_connections": 64,
        "timeout": TIMEOUT_SECONDS,
        "socket_timeout": TIMEOUT_SECONDS,
        "socket_connect_timeout": TIMEOUT_SECONDS,
        # One retry replaces a connection that a restart of Redis left stale. Writes are idempotent.
        "retry": Retry(NoBackoff(), 1, (RedisConnectionError,)),
        **_tls_files(access, secure=scheme.startswith("rediss")),
    }
    password = {"password": access.password} if access.password else {}
    try:
        if scheme.endswith("+sentinel"):
            pool: Pool = _sentinel_pool(url, options, password, access.sentinel_password)
        else:
            pool = Pool(**(options | dict(parse_url(url)) | password))  # type: ignore[arg-type]
        # An unknown option in the URL would otherwise fail every request.
        pool.connection_class(**pool.connection_kwargs)
    except (ValueError, TypeError, RedisError):
        raise ValueError(_URL_SHAPES) from None
    return Redis.from_pool(pool)


def _sentinel_pool(
    url: str, options: dict[str, Any], password: dict[str, str], sentinel_password: str | None
) -> SentinelPool:
    scheme, _, rest = url.partition("://")
    rest, _, query = rest.partition("?")
    authority, _, path = rest.partition("/")
    user, _, hosts = authority.rpartition("@")
    master, _, database = path.partition("/")
    places = [urlsplit(f"//{host}") for host in hosts.split(",")]
    addresses = [(place.hostname, place.port or _SENTINEL_PORT) for place in places if place.hostname]
    if scheme.lower() not in ("redis+sentinel", "rediss+sentinel") or not master or not addresses:
        raise ValueError
    options = options | {"db": int(database or 0), **parse_url(f"redis://{user}@?{query}"), **password}
    options["ssl"] = scheme.lower().startswith("rediss")
    asking = {name: value for name, value in options.items() if name.startswith("ssl")}
    asking |= dict.fromkeys(("socket_timeout", "socket_connect_timeout"), _SENTINEL_SECONDS)
    sentinel = Sentinel(addresses, sentinel_kwargs=asking | {"password": sentinel_password})
    return SentinelPool(unquote(master), sentinel, **options)  # type: ignore[no-untyped-call]


def _tls_files(access: Access, *, secure: bool) -> dict[str, str]:
    files = {"ssl_ca_certs": access.ca_file, "ssl_certfile": access.cert_file, "ssl_keyfile": access.key_file}
    if not any(files.values()):
        return {}
    if not secure:
        raise ValueError(
            "The TLS files need a GATE_REDIS_URL that starts with rediss:// or rediss+sentinel://"
        )
    if access.key_file and not access.cert_file:
        raise ValueError("`redis_key_file` needs `redis_cert_file`.")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    reading = f"`redis_ca_file` {access.ca_file}"
    try:
        if access.ca_file:
            context.load_verify_locations(access.ca_file)
        reading = f"`redis_cert_file` {access.cert_file} with its unencrypted key"
        if access.cert_file:
            # Without a password, OpenSSL would ask the terminal for one.
            context.load_cert_chain(access.cert_file, access.key_file, password="")
    except OSError as error:
        raise ValueError(f"Cannot read {reading} as PEM: {error.strerror}.") from None
    return {name: str(path) for name, path in files.items() if path}


@contextmanager
def reaching_redis() -> Iterator[None]:
    """Turns any failure of Redis into StoreUnavailable."""
    try:
        yield
    except (RedisError, OSError) as error:
        raise StoreUnavailable(type(error).__name__, answered=isinstance(error, ResponseError)) from None


def redis_time(reply: tuple[int, int]) -> datetime:
    """The reply to TIME. Replicas agree on it, whatever their own clocks say."""
    return datetime.fromtimestamp(reply[0], UTC).replace(microsecond=reply[1])


def milliseconds(span: timedelta) -> int:
    """An expiry for Redis, which takes none under 1."""
    return max(1, span // timedelta(milliseconds=1))
