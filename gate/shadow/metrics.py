"""Shadow traffic's metrics."""

from functools import partial
from typing import Literal, get_args

from prometheus_client import Metric

from audit.shadow import ShadowQueue
from gate.gauges import gauge
from gate.metrics import Metrics

DropCause = Literal["full", "sampled_out", "expired"]


class ShadowMetrics:
    """Counters of this process, and gauges of the queue that all share."""

    def __init__(self, metrics: Metrics, queue: ShadowQueue) -> None:
        self.accepted = metrics.counter("shadow_accepted", "Shadow requests queued.")
        self.failures = metrics.counter(
            "shadow_failures", "Tries at a shadow request that ended in an error."
        )
        self.set_aside = metrics.counter(
            "shadow_set_aside", "Shadow requests set aside after their last try."
        )
        self._dropped = metrics.counter("shadow_dropped", "Shadow requests left undecided.", "cause")
        for cause in get_args(DropCause):
            self._dropped.labels(cause)
        metrics.add_collector("shadow", partial(_backlog, queue))

    def count_drop(self, cause: DropCause) -> None:
        """A valid request that will get no decision."""
        self._dropped.labels(cause).inc()


async def _backlog(queue: ShadowQueue) -> list[Metric]:
    backlog = await queue.backlog()
    return [
        gauge("shadow_queue_length", "Shadow requests waiting or being decided.", backlog.entries),
        gauge("shadow_queue_bytes", "The size of those requests.", backlog.bytes),
        gauge("shadow_lag_seconds", "The age of the oldest of those requests.", backlog.lag_seconds),
        gauge("shadow_set_aside_length", "Shadow requests that are set aside now.", backlog.set_aside),
    ]
