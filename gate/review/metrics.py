"""The metrics of review and webhooks."""

from prometheus_client import Metric

from audit.outbox import Outbox
from audit.review import LANES
from audit.reviews import Reviews
from gate.gauges import gauge
from gate.metrics import Metrics


class ReviewMetrics:
    """The scripts count in Redis. The process that is scraped takes over those counts, so each adds once."""

    def __init__(self, metrics: Metrics, reviews: Reviews, outbox: Outbox) -> None:
        self._reviews = reviews
        self._outbox = outbox
        resolved = metrics.counter("review_resolutions", "Queued items that were closed.", "outcome")
        refused = metrics.counter("review_refused", "Items rejected because their lane was full.", "lane")
        self._tallied = {
            "dropped": metrics.counter("webhook_dropped", "Events not written because the outbox was full."),
            **{f"refused:{lane}": refused.labels(lane) for lane in LANES},
            **{
                f"resolved:{how}": resolved.labels(how)
                for how in ("approved", "edited", "rejected", "expired")
            },
        }
        self._deliveries = metrics.counter("webhook_deliveries", "Attempts to send an event.", "outcome")
        for outcome in ("delivered", "retried", "given_up"):
            self._deliveries.labels(outcome)
        metrics.add_collector("review", self._collect)

    def count_delivery(self, outcome: str) -> None:
        """How one attempt ended."""
        self._deliveries.labels(outcome).inc()

    async def _collect(self) -> list[Metric]:
        lanes = await self._reviews.backlog()
        events = await self._outbox.sizes()
        for name, count in (await self._reviews.take_tally()).items():
            if counter := self._tallied.get(name):
                counter.inc(count)
        return [
            gauge(
                "review_backlog", "Open items.", {(lane,): one.size for lane, one in lanes.items()}, ["lane"]
            ),
            gauge(
                "review_oldest_age_seconds",
                "The age of the oldest open item; 0 with none.",
                {(lane,): one.oldest.total_seconds() if one.oldest else 0 for lane, one in lanes.items()},
                ["lane"],
            ),
            gauge("webhook_outbox", "Undelivered events.", {(k,): n for k, n in events.items()}, ["kind"]),
        ]
