"""The gate's tokens, held only as SHA-256 digests."""

import hashlib
import hmac
import json
from dataclasses import dataclass, field
from pathlib import Path

from gate.access.identity import Identity
from gate.access.settings import TOKEN_SHAPE, TokenTable, is_token, shown
from gate.errors import SetupError
from gate.settings import Settings

_MOST_FILE_BYTES = 4096


@dataclass(frozen=True)
class Token:
    """One token, and whom it proves."""

    identity: Identity
    digest: str = field(repr=False)


class Tokens:
    """Reads and checks every token of the settings. Raises SetupError, which never shows one."""

    def __init__(self, settings: Settings) -> None:
        tables = dict(settings.tokens or {})
        for role, secret in settings.role_tokens.items():
            if role in tables:
                raise SetupError(f"`{role}_token` and [tokens.{role}] have one name. Rename the table.")
            tables[role] = TokenTable(role=role, token=secret)
        self._by_name = {name: _load(name, table, settings) for name, table in tables.items()}
        owners: dict[str, str] = {}
        for name, token in self._by_name.items():
            if (first := owners.setdefault(token.digest, name)) != name:
                raise SetupError(f"Tokens {shown(first)} and {shown(name)} are the same. Give each its own.")

    def __bool__(self) -> bool:
        return bool(self._by_name)

    def find(self, presented: str) -> Token | None:
        """Every digest is compared, each in constant time, so the time tells nothing of any token."""
        # A table that gives a digest could not be checked for length at the start.
        if not is_token(presented):
            return None
        digest = digest_of(presented)
        matches = [token for token in self._by_name.values() if hmac.compare_digest(token.digest, digest)]
        return matches[0] if matches else None

    def named(self, name: str) -> Token | None:
        """The token that has this name now."""
        return self._by_name.get(name)


def digest_of(token: str) -> str:
    """What a table's `sha256` holds. A token is random, so it needs no slow hash."""
    return hashlib.sha256(token.encode()).hexdigest()


def _load(name: str, table: TokenTable, settings: Settings) -> Token:
    policies = (table.policies or ("default",)) if table.role == "caller" else None
    for policy in policies or ():
        if policy not in settings.policies:
            known = ", ".join(settings.policies)
            raise SetupError(f"Token {shown(name)}: unknown policy {shown(policy)}. Expected: {known}.")
    if table.sha256:
        digest = table.sha256.get_secret_value()
    else:
        digest = digest_of(table.token.get_secret_value() if table.token else _read(name, table.file))
    return Token(Identity(name, table.role, policies), digest)


def _read(name: str, path: Path | None) -> str:
    assert path is not None
    # The path is not shown either: it may be the token, under the wrong key.
    try:
        with path.open("rb") as file:
            raw = file.read(_MOST_FILE_BYTES)
    except OSError as error:
        raise SetupError(f"Token {shown(name)}: cannot read its `file`: {error.strerror}.") from None
    token = raw.decode(json.detect_encoding(raw), errors="replace").strip()
    if not is_token(token):
        raise SetupError(f"Token {shown(name)}: its `file` must hold {TOKEN_SHAPE}.")
    return token
