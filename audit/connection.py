"""How every class that talks to Redis connects and fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import RedisError

_TIMEOUT_SECONDS = 2


class StoreUnavailable(Exception):
    """Redis is away or refuses. The message is only the kind of error: Redis's own can quote a command."""


@dataclass(frozen=True)
class Retention:
    """How long each thing is kept. Nothing outlives its record."""

    record: timedelta
    text: timedelta
    idempotency: timedelta


def connect(url: str) -> Redis:
    """A client that waits for a free connection and gives up quickly. Raises ValueError for a bad URL."""
    pool = BlockingConnectionPool.from_url(
        url,
        decode_responses=True,
        max_connections=64,
        timeout=_TIMEOUT_SECONDS,
        socket_timeout=_TIMEOUT_SECONDS,
        socket_connect_timeout=_TIMEOUT_SECONDS,
        # One retry replaces a connection that a restart of Redis left stale. Writes are idempotent.
        retry=Retry(NoBackoff(), 1, (RedisConnectionError,)),
    )
    return Redis.from_pool(pool)


@contextmanager
def reaching_redis() -> Iterator[None]:
    """Turns any failure of Redis into StoreUnavailable."""
    try:
        yield
    except (RedisError, OSError) as error:
        raise StoreUnavailable(type(error).__name__) from None


def redis_time(reply: tuple[int, int]) -> datetime:
    """The reply to TIME. Replicas agree on it, whatever their own clocks say."""
    return datetime.fromtimestamp(reply[0], UTC).replace(microsecond=reply[1])


def milliseconds(span: timedelta) -> int:
    """An expiry for Redis, which takes none under 1."""
    return max(1, span // timedelta(milliseconds=1))
