"""The settings of access control. `gate.settings.Settings` inherits them."""

import hashlib
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError

from gate.errors import SetupError

Role = Literal["caller", "reviewer", "admin", "metrics"]
ROLES: tuple[Role, ...] = get_args(Role)

SHORTEST_TOKEN = 24
_TOKEN = re.compile(rf"[!-~]{{{SHORTEST_TOKEN},512}}")
TOKEN_SHAPE = f"{SHORTEST_TOKEN} to 512 ASCII characters with no spaces, as from `openssl rand -hex 32`"
_NAME = re.compile(r"[\w.@-]{1,64}")


def is_token(text: str) -> bool:
    """Whether it is long enough, and fits in a header."""
    return _TOKEN.fullmatch(text) is not None


def _fault(message: str) -> PydanticCustomError:
    return PydanticCustomError("token", "{message}", {"message": message})


def _well_formed(secret: SecretStr) -> SecretStr:
    # A secret made from a file often ends with a line break.
    if not is_token(token := secret.get_secret_value().strip()):
        raise _fault(f"Expected {TOKEN_SHAPE}")
    return SecretStr(token)


def _a_digest(secret: SecretStr) -> SecretStr:
    digest = secret.get_secret_value().strip().lower()
    if not re.fullmatch("[0-9a-f]{64}", digest):
        raise _fault("Expected 64 hexadecimal digits")
    if digest in (hashlib.sha256(nothing).hexdigest() for nothing in (b"", b"\n")):
        raise _fault("This is the SHA-256 of an empty token")
    return SecretStr(digest)


_Secret = Annotated[SecretStr, AfterValidator(_well_formed)]


class TokenTable(BaseModel):
    """One `[tokens.NAME]`."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    role: Role
    policies: tuple[str, ...] | None = Field(default=None, min_length=1)
    token: _Secret | None = None
    sha256: Annotated[SecretStr, AfterValidator(_a_digest)] | None = None
    file: Path | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if sum(source is not None for source in (self.token, self.sha256, self.file)) != 1:
            raise _fault("Expected exactly one of `token`, `sha256` and `file`")
        if self.policies and self.role != "caller":
            raise _fault("Only a caller has `policies`")
        return self


class AccessSettings(BaseModel):
    """docs/access.md describes each."""

    admin_token: _Secret | None = None
    caller_token: _Secret | None = None
    reviewer_token: _Secret | None = None
    metrics_token: _Secret | None = None
    tokens: dict[str, TokenTable] | None = None
    session_hours: float = Field(default=12, gt=0, le=720)

    @field_validator("tokens", mode="before")
    @classmethod
    def _tables(cls, given: object) -> dict[str, TokenTable] | None:
        """Pydantic's own errors would quote keys, and a token may have been put where a key goes."""
        if given is None:
            return None
        if not isinstance(given, dict) or not given:
            raise _fault("Expected at least one table, as [tokens.NAME] or in a JSON object by name")
        return {name: _table(name, table) for name, table in given.items()}

    @property
    def has_tokens(self) -> bool:
        """Whether access control is on."""
        return bool(self.tokens or self.role_tokens)

    @property
    def role_tokens(self) -> dict[Role, SecretStr]:
        """Those of the one-line settings that are given."""
        return {role: secret for role in ROLES if (secret := getattr(self, f"{role}_token"))}


def shown(name: str) -> str:
    """A name for a message. One that could itself be a token is cut."""
    return f"`{name}`" if len(name) < SHORTEST_TOKEN else f"`{name[:4]}...`"


def refuse_empty_variables() -> None:
    """Other empty variables count as unset. A secret that failed to arrive must not open the gate."""
    names = {"GATE_TOKENS", *(f"GATE_{role.upper()}_TOKEN" for role in ROLES)}
    for name, value in os.environ.items():
        if name.upper() in names and value.strip() in ("", "null"):
            raise SetupError(f"{name} is set but empty. Give it a value, or unset it.")


def anchor_token_files(values: dict[str, Any], config: Path) -> dict[str, Any]:
    """Makes each table's `file` relative to the file that names it."""
    tables = values.get("tokens")
    for table in tables.values() if isinstance(tables, dict) else ():
        if isinstance(table, dict) and isinstance(table.get("file"), str):
            table["file"] = str(config.parent / Path(table["file"]).expanduser())
    return values


def _table(name: str, table: object) -> TokenTable:
    if not _NAME.fullmatch(name):
        raise _fault("A token's name is 1 to 64 letters, digits, `_`, `.`, `@` or `-`")
    if not isinstance(table, dict | TokenTable):
        raise _fault("Expected a table for each name, with `role` and one of `token`, `sha256` and `file`")
    try:
        return TokenTable.model_validate(table)
    except ValidationError as error:
        raise _fault(f"Token {shown(name)}: {'. '.join(map(_describe, error.errors()))}") from None


def _describe(fault: ErrorDetails) -> str:
    if fault["type"] == "extra_forbidden":
        return f"Unknown key {shown(str(fault['loc'][0]))}. Expected: {', '.join(TokenTable.model_fields)}"
    return f"`{fault['loc'][0]}`: {fault['msg']}" if fault["loc"] else fault["msg"]
