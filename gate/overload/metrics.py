"""What is in flight, what was turned away, and who was too slow."""

from typing import get_args

from gate.metrics import Metrics
from gate.overload.refusals import Phase


class OverloadMetrics:
    """Of one process. Shed requests are counted with the other refusals, by `Metrics`."""

    def __init__(self, metrics: Metrics) -> None:
        self.count_refusal = metrics.count_refusal
        self.in_flight = metrics.live_gauge("requests_in_flight", "Requests being answered.")
        self.timeouts = metrics.counter("client_timeouts", "Clients that were too slow.", "phase")
        for phase in get_args(Phase):
            self.timeouts.labels(phase)
