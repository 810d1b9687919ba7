"""The deployment's HMAC key: a setting, or else generated once and shared through Redis."""

import asyncio
import hmac
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from audit.connection import StoreUnavailable, reaching_redis

if TYPE_CHECKING:
    from audit.spool import Spool

Hasher = Callable[[str, str], str]
"""An HMAC of a purpose and a value."""
_NOTE = "hash-key"


class HashKey:
    """A spool keeps a copy of a generated key, for a gate that starts while Redis is away."""

    def __init__(self, redis: Any, name: str, given: str | None, spool: "Spool | None") -> None:
        self.given = given
        self._redis, self._name, self._spool = redis, name, spool
        self._key = given
        self._agreed = given is not None

    async def hasher(self) -> Hasher:
        """The key is made on first use. With a spool, this replica's copy stands in while Redis is away."""
        if not self._agreed:
            try:
                await self.refresh(create=True)
            except StoreUnavailable:
                if self._spool is None:
                    raise
        return hasher_of(self._key or await self._stand_in())

    async def refresh(self, *, create: bool = False) -> None:
        """Takes Redis's key, which an import can change. A Redis that has lost it gets ours."""
        if self.given:
            return
        with reaching_redis():
            shared = await self._redis.get(self._name)
            if shared is None and (self._key or create):
                ours = self._key or await self._stand_in()
                shared = await self._redis.set(self._name, ours, nx=True, get=True) or ours
        if shared:
            changed, self._key, self._agreed = shared != self._key, shared, True
            if changed:
                await self._note(shared, overwrite=True)

    async def _stand_in(self) -> str:
        noted = await self._note(secrets.token_hex(32), overwrite=False)
        self._key = self._key or noted
        return self._key

    async def _note(self, key: str, *, overwrite: bool) -> str:
        if self._spool and self._spool.capacity:
            with suppress(OSError):
                return await asyncio.to_thread(self._spool.note, _NOTE, key, overwrite=overwrite)
        return key


def hasher_of(key: str) -> Hasher:
    """The HMAC under this key."""
    return partial(_keyed_hash, key.encode())


def key_id(hasher: Hasher) -> str:
    """Tells keys apart without giving one away."""
    return hasher("key_id", "")


def _keyed_hash(key: bytes, purpose: str, value: str) -> str:
    return hmac.new(key, f"{purpose}\0{value}".encode(), "sha256").hexdigest()[:32]
