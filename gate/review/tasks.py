"""The background work of review: expiring items and sending webhooks. Every replica does both."""

import asyncio
from datetime import timedelta

from audit.outbox import Outbox
from gate.background import Task
from gate.review.metrics import ReviewMetrics
from gate.review.settings import signing_keys
from gate.service import Service

_SWEEP_SECONDS = 1.0


def review_tasks(service: Service) -> list[Task]:
    """Registers the metrics, and returns the tasks that the settings call for."""
    settings = service.settings
    outbox = Outbox(service.store.redis, service.store.keys)
    metrics = ReviewMetrics(service.metrics, service.reviews, outbox)

    async def sweep() -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            await service.reviews.expire()

    if not (settings.webhook_url and settings.webhook_secret):
        return [sweep]
    # Imported here so that a gate with no webhook does not load an HTTP client.
    from gate.review.webhooks import Sender

    sender = Sender(
        outbox,
        url=settings.webhook_url.get_secret_value(),
        keys=signing_keys(settings.webhook_secret),
        patience=timedelta(hours=settings.webhook_retry_hours),
        count=metrics.count_delivery,
    )
    return [sweep, sender.run]
