"""Console sessions.

The cookie is `ID.EXPIRY.SIGNATURE`. The signature covers the token's digest, so a session dies with its
token. Redis holds the token's name under a hash of the id, so that logout ends every copy of the cookie, and
so that the deployment's key and a committed `gate.toml` are not enough to forge one.
"""

import hashlib
import hmac
import json
import math
import re
import secrets
import time

from audit.connection import reaching_redis
from audit.store import Store
from gate.access.identity import Identity
from gate.access.tokens import Token, Tokens

COOKIE = "gate_session"
_SHAPE = re.compile(r"(?P<id>[0-9a-f]{32})\.(?P<expiry>[0-9]{1,12})\.(?P<signature>[0-9a-f]+)")
# A full Redis is when people most need to look.
_OPEN = """#!lua flags=allow-oom
return redis.call('SET', KEYS[1], ARGV[1], 'EX', ARGV[2])
"""


class Sessions:
    """Every method raises StoreUnavailable when Redis fails."""

    def __init__(self, tokens: Tokens, store: Store, hours: float) -> None:
        self.tokens = tokens
        self.seconds = math.ceil(hours * 3600)
        self._store = store

    async def open(self, token: Token) -> str:
        """The cookie of a new session."""
        id, expiry = secrets.token_hex(16), str(math.ceil(time.time()) + self.seconds)
        with reaching_redis():
            await self._store.redis.eval(_OPEN, 1, self._key(id), token.identity.name, self.seconds)
        return f"{id}.{expiry}.{await self._sign(id, expiry, token)}"

    async def find(self, cookie: str) -> Identity | None:
        """Whose live session this is."""
        parts = _SHAPE.fullmatch(cookie)
        if not parts or int(parts["expiry"]) <= time.time():
            return None
        with reaching_redis():
            name = await self._store.redis.get(self._key(parts["id"]))
        if not name or not (token := self.tokens.named(name)):
            return None
        signature = await self._sign(parts["id"], parts["expiry"], token)
        return token.identity if hmac.compare_digest(signature, parts["signature"]) else None

    async def close(self, cookie: str) -> None:
        """Ends the session, if there is one."""
        if parts := _SHAPE.fullmatch(cookie):
            with reaching_redis():
                await self._store.redis.delete(self._key(parts["id"]))

    def _key(self, id: str) -> str:
        return self._store.keys.session(hashlib.sha256(id.encode()).hexdigest())

    async def _sign(self, id: str, expiry: str, token: Token) -> str:
        signed = json.dumps([id, expiry, token.identity.name, token.digest])
        return (await self._store.hasher())("session", signed)
