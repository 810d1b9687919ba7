"""Proxy mode's metrics."""

from typing import Literal, get_args

from gate.metrics import Metrics

Outcome = Literal[
    "released",
    "trimmed",
    "withheld",
    "tool_call",
    "passed",
    "shadowed",
    "unjudged",
    "upstream_error",
    "unreadable",
    "unreachable",
    "refused",
    "abandoned",
]


class ProxyMetrics:
    """One count for each request that got past the guard."""

    def __init__(self, metrics: Metrics) -> None:
        self._requests = metrics.counter("proxy_requests", "How proxied requests ended.", "outcome")
        for outcome in get_args(Outcome):
            self._requests.labels(outcome)

    def count(self, outcome: Outcome) -> None:
        """A request that has ended."""
        self._requests.labels(outcome).inc()
