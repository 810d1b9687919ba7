"""Calendar periods, in UTC."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from audit.stats_model import Period

_LONGEST = {
    "hour": timedelta(hours=1),
    "day": timedelta(days=1),
    "week": timedelta(days=7),
    "month": timedelta(days=31),
}


def period_start(moment: datetime, period: Period) -> datetime:
    """The start of the period that holds a moment."""
    hour = moment.astimezone(UTC).replace(minute=0, second=0, microsecond=0)
    day = hour.replace(hour=0)
    starts = {
        "hour": hour,
        "day": day,
        "week": day - timedelta(days=day.weekday()),
        "month": day.replace(day=1),
    }
    return starts[period]


def periods(first: datetime, last: datetime, period: Period) -> Iterator[tuple[datetime, datetime]]:
    """The start and end of each period, from the one that holds `first` to the one that holds `last`."""
    start = period_start(first, period)
    while start <= last:
        end = period_start(start + _LONGEST[period], period)
        yield start, end
        start = end
