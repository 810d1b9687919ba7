"""Which answers a report covers, and how it groups them."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from pydantic import TypeAdapter, ValidationError

from audit.search import Moment
from gate.errors import SetupError
from gate.reporting.digest import Digest

PERIODS = {"hour": "%Y-%m-%d %H:00", "day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


@dataclass(frozen=True)
class Scope:
    """Filters, which must all match, and a grouping."""

    policy: str | None = None
    prompt_version: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    by: str | None = None

    def __post_init__(self) -> None:
        if self.by not in (None, "policy", "prompt_version", *PERIODS):
            raise SetupError(f"--by must be one of: policy, prompt_version, {', '.join(PERIODS)}.")
        if self.since and self.until and self.since >= self.until:
            raise SetupError("--since must be before --until.")

    @property
    def filters(self) -> dict[str, str]:
        """Those that were given, as text."""
        return {
            name: value.isoformat(timespec="seconds") if isinstance(value, datetime) else value
            for name in ("policy", "prompt_version", "since", "until")
            if (value := getattr(self, name)) is not None
        }

    def admits(self, seen: Digest) -> bool:
        """An answer with no time is in no period."""
        return (
            self.policy in (None, seen.policy)
            and self.prompt_version in (None, seen.prompt_version)
            and (self.since is None or (seen.at is not None and seen.at >= self.since))
            and (self.until is None or (seen.at is not None and seen.at < self.until))
        )

    def group_of(self, seen: Digest) -> str | None:
        """Periods are in UTC, and sort as text."""
        if self.by in PERIODS:
            return seen.at.astimezone(UTC).strftime(PERIODS[self.by]) if seen.at else None
        return seen.policy if self.by == "policy" else seen.prompt_version


def parse_moment(option: str, text: str | None) -> datetime | None:
    """An ISO 8601 time, or a span back from now such as `7d`."""
    if text is None:
        return None
    try:
        if text[-1:] in _UNITS and text[:-1].isdigit():
            return datetime.now(UTC) - timedelta(**{_UNITS[text[-1]]: int(text[:-1])})
        # Pydantic would take a bare number, such as a year, for seconds since 1970.
        moment: datetime = TypeAdapter(Moment).validate_python(datetime.fromisoformat(text))
        return moment
    except (ValidationError, ValueError, OverflowError):
        examples = "2026-06-01, 2026-06-01T12:00:00Z, or a span back from now: 30m, 24h, 7d, 4w"
        raise SetupError(f"{option} must be a time such as {examples}.") from None
