"""Settings: flags, then `GATE_*` variables, then `gate.toml`."""

import difflib
import os
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from gate.access.settings import AccessSettings, anchor_token_files, refuse_empty_variables
from gate.analysis.settings import AnalysisSettings
from gate.errors import SetupError
from gate.files.decoding import decode_whole
from gate.forensics.settings import ForensicsSettings
from gate.guardrail.settings import GuardrailSettings
from gate.judge.settings import JudgeSettings
from gate.overload.settings import OverloadSettings
from gate.proxy.settings import ProxySettings, ProxyTable
from gate.review.settings import ReviewSettings
from gate.shadow.settings import ShadowSettings
from gate.shapes.settings import ShapeSettings
from gate.spool.settings import SpoolSettings
from gate.verifier.settings import VerifierSettings
from rules.policy import BUILT_IN_POLICIES, Policy

# Policy names become metric labels.
PolicyName = Annotated[str, Field(pattern=r"^[\w.-]{1,64}$")]


class Settings(
    BaseSettings,
    AccessSettings,
    AnalysisSettings,
    ForensicsSettings,
    GuardrailSettings,
    JudgeSettings,
    OverloadSettings,
    ProxySettings,
    ReviewSettings,
    ShadowSettings,
    ShapeSettings,
    SpoolSettings,
    VerifierSettings,
):
    """Every setting. Each field is a key of `gate.toml` and a `GATE_*` variable."""

    model_config = SettingsConfigDict(
        env_prefix="GATE_",
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
        allow_inf_nan=False,
    )

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    workers: int = Field(default=1, ge=1)
    deadline: float = Field(default=30.0, gt=0)
    log_rationale: bool = False

    max_body_bytes: int = Field(default=4 * 1024 * 1024, ge=1)
    max_passages: int = Field(default=500, ge=1)
    max_history_turns: int = Field(default=1000, ge=0)
    max_answer_chars: int = Field(default=100_000, ge=1)
    # The JSON parser stops at 200 levels, and the stored text adds some of its own.
    max_nesting: int = Field(default=32, ge=3, le=128)
    max_containers: int = Field(default=100_000, ge=1)

    redis_url: SecretStr | None = None
    redis_prefix: str = "gate:"
    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("rag-release-gate"))
    hash_key: Annotated[SecretStr, Field(min_length=16)] | None = None
    sample_rate: float = Field(default=0.05, ge=0, le=1)
    record_retention_days: float = Field(default=90, gt=0, le=36500)
    text_retention_days: float = Field(default=30, ge=0, le=36500)
    idempotency_hours: float = Field(default=24, gt=0, le=8760)

    policies: dict[PolicyName, Policy] = Field(default_factory=dict)

    @field_validator("data_dir")
    @classmethod
    def _expand_home(cls, folder: Path) -> Path:
        return folder.expanduser()

    @field_validator("policies")
    @classmethod
    def _over_built_ins(cls, given: dict[str, Policy]) -> dict[str, Policy]:
        return BUILT_IN_POLICIES | {
            name: BUILT_IN_POLICIES.get(name, policy).model_copy(update=policy.model_dump(exclude_unset=True))
            for name, policy in given.items()
        }


def load_settings(config: Path | None = None, **flags: object) -> Settings:
    """Reads `config`, else `GATE_CONFIG`, else `./gate.toml` if it is there. A flag of None was not given."""
    named = config or os.environ.get("GATE_CONFIG")
    path = Path(named or "gate.toml")
    from_file = _read(path) if named or path.exists() else {}
    refuse_empty_variables()
    try:
        from_variables = EnvSettingsSource(Settings)()
    except SettingsError as error:
        if '"proxy"' in str(error):
            raise SetupError("GATE_PROXY must be a JSON object with the keys of [proxy].") from None
        if '"map"' in str(error):
            raise SetupError('GATE_MAP must be a JSON object such as {"answer": "output.text"}.') from None
        raise SetupError("GATE_POLICIES must be a JSON object of policies by name.") from None
    from_flags = {name: value for name, value in flags.items() if value is not None}
    origins = {name: f"GATE_{name.upper()}" for name in from_variables} | {
        name: f"--{name}" for name in from_flags
    }
    try:
        values: dict[str, Any] = from_file | from_variables | from_flags
        return Settings(**values)
    except ValidationError as error:
        raise SetupError("\n".join(_describe(fault, origins, path) for fault in error.errors())) from None


def unknown_variables() -> list[str]:
    """`GATE_*` variables that are no setting. Other software may own them, so they only earn a warning."""
    known = {f"GATE_{name.upper()}" for name in (*Settings.model_fields, "config")}
    return sorted(name for name in os.environ if name.startswith("GATE_") and name not in known)


def read_toml(path: Path) -> dict[str, Any]:
    """The tables of a file. Raises SetupError when it cannot be read."""
    try:
        if (text := decode_whole(path.read_bytes())) is None:
            raise SetupError(f"{path} is not UTF-8. Save it as UTF-8.")
        return tomllib.loads(text)
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"{path} is not valid TOML: {error}.") from None


def anchor_paths(values: dict[str, Any], file: Path) -> dict[str, Any]:
    """A path setting in a file means the same from whichever folder the gate is started."""
    paths = {key for key, field in Settings.model_fields.items() if field.annotation in (Path, Path | None)}
    return {
        key: str(file.parent / Path(value).expanduser()) if key in paths and isinstance(value, str) else value
        for key, value in values.items()
    }


def _read(path: Path) -> dict[str, Any]:
    values = read_toml(path)
    if unknown := [key for key in values if key not in Settings.model_fields]:
        raise SetupError("\n".join(_unknown(path, key, Settings.model_fields) for key in unknown))
    return anchor_token_files(anchor_paths(values, path), path)


def _describe(fault: ErrorDetails, origins: dict[str, str], path: Path) -> str:
    key = ".".join(map(str, fault["loc"]))
    origin = origins.get(key.partition(".")[0], path)
    if fault["type"] == "extra_forbidden":
        return _unknown(origin, key, (ProxyTable if key.startswith("proxy.") else Policy).model_fields)
    return f"{origin}: `{key}`: {fault['msg']}."


def _unknown(origin: Path | str, key: str, known: Iterable[str]) -> str:
    if key in Policy.model_fields:
        return f"{origin}: unknown key `{key}`. It belongs in a table such as [policies.default]."
    last = key.rpartition(".")[2]
    if last in Settings.model_fields:
        return f"{origin}: unknown key `{key}`. `{last}` belongs above the first table."
    close = difflib.get_close_matches(last.lower(), list(known), n=1)
    return f"{origin}: unknown key `{key}`." + (f" Did you mean `{close[0]}`?" if close else "")
