"""Gauges that are read at scrape time from shared state, so that every worker and replica gives the same."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from prometheus_client import Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily

from gate.logs import log

Collector = Callable[[], Awaitable[Iterable[Metric]]]
_PATIENCE_SECONDS = 1.0


def gauge(
    name: str,
    meaning: str,
    values: float | Mapping[tuple[str, ...], float | None] | None,
    labels: Sequence[str] = (),
) -> Metric:
    """The gauge `gate_NAME`: one value, or one for each tuple of label values. None makes no series."""
    family = GaugeMetricFamily(f"gate_{name}", meaning, labels=labels)
    for key, value in (values if isinstance(values, Mapping) else {(): values}).items():
        if value is not None:
            family.add_metric(key, value)
    return family


async def render_gauges(collectors: Mapping[str, Collector]) -> bytes:
    """The text exposition format. A collector that fails or is slow is left out, and shown as down."""
    found = await asyncio.gather(*(_run(name, collector) for name, collector in collectors.items()))
    answered: dict[tuple[str, ...], float] = {
        (name,): families is not None for name, families in zip(collectors, found, strict=True)
    }
    up = gauge("collector_up", "Whether a group of gauges could be read.", answered, ["collector"])
    return generate_latest(_Families([up, *(family for families in found for family in families or ())]))


async def _run(name: str, collector: Collector) -> list[Metric] | None:
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            return list(await collector())
    except Exception as error:
        log.warning("collector_failed", collector=name, error=type(error).__name__)
        return None


@dataclass(frozen=True)
class _Families:
    families: list[Metric]

    def collect(self) -> list[Metric]:
        return self.families
