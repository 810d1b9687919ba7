"""Sends the outbox's events to the operator's URL, signed as Standard Webhooks."""

import asyncio
import base64
import hmac
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

import aiohttp

from audit.outbox import Delivery, Outbox
from gate.logs import log

_AT_ONCE = 16
_TIMEOUT_SECONDS = 10
# Longer than an attempt, so that only a dead sender's events pass to another.
_LEASE = timedelta(seconds=2 * _TIMEOUT_SECONDS)
_IDLE_SECONDS = 0.25
_LONGEST_DELAY_SECONDS = 600


def signed_headers(keys: Sequence[bytes], event_id: str, body: bytes) -> dict[str, str]:
    """The headers of one attempt. Its time is signed too, so that a receiver can refuse a replay."""
    now = str(int(time.time()))
    digests = (hmac.digest(key, f"{event_id}.{now}.".encode() + body, "sha256") for key in keys)
    return {
        "content-type": "application/json",
        "webhook-id": event_id,
        "webhook-timestamp": now,
        "webhook-signature": " ".join(f"v1,{base64.b64encode(digest).decode()}" for digest in digests),
    }


def delay_after(attempt: int) -> timedelta:
    """Doubles from about a second. The jitter spreads out the events that failed together."""
    return timedelta(seconds=min(2 ** min(attempt - 1, 16), _LONGEST_DELAY_SECONDS) * random.uniform(0.5, 1))


@dataclass(frozen=True, repr=False)
class Sender:
    """One process's share of the deliveries."""

    outbox: Outbox
    url: str
    keys: Sequence[bytes]
    patience: timedelta
    """An event that fails at this age is given up."""
    count: Callable[[str], None]

    async def run(self) -> None:
        """Sends until it is cancelled."""
        timeout = aiohttp.ClientTimeout(total=_TIMEOUT_SECONDS)
        sending: set[asyncio.Task[None]] = set()
        async with aiohttp.ClientSession(timeout=timeout, cookie_jar=aiohttp.DummyCookieJar()) as session:
            try:
                while True:
                    if room := _AT_ONCE - len(sending):
                        due = await self.outbox.take(room, _LEASE)
                        sending |= {asyncio.create_task(self._deliver(session, one)) for one in due}
                    if not sending:
                        await asyncio.sleep(_IDLE_SECONDS)
                        continue
                    done, _ = await asyncio.wait(
                        sending, timeout=_IDLE_SECONDS, return_when=asyncio.FIRST_COMPLETED
                    )
                    for task in done:
                        sending.remove(task)
                        task.result()
            finally:
                for task in sending:
                    task.cancel()
                await asyncio.gather(*sending, return_exceptions=True)

    async def _deliver(self, session: aiohttp.ClientSession, delivery: Delivery) -> None:
        failure = await self._post(session, delivery)
        if failure is None:
            await self.outbox.remove(delivery)
            self.count("delivered")
            return
        facts = {"webhook_id": delivery.id, "attempt": delivery.attempt, "error": failure}
        if delivery.age >= self.patience:
            await self.outbox.remove(delivery)
            log.error("webhook_given_up", **facts)
            self.count("given_up")
        else:
            await self.outbox.postpone(delivery, delay_after(delivery.attempt))
            log.warning("webhook_failed", **facts)
            self.count("retried")

    async def _post(self, session: aiohttp.ClientSession, delivery: Delivery) -> str | None:
        body = delivery.event.model_dump_json().encode()
        headers = signed_headers(self.keys, delivery.id, body)
        try:
            async with session.post(self.url, data=body, headers=headers, allow_redirects=False) as reply:
                return None if 200 <= reply.status < 300 else f"http_{reply.status}"
        except (aiohttp.ClientError, OSError, ValueError) as error:
            # The message would show the URL, which can hold a secret.
            return type(error).__name__
