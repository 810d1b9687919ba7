"""The labels, statistics and certificates of one serving process. HTTP and the console share it."""

import asyncio
from contextlib import suppress
from importlib import import_module

from audit.certificates import Certificates, CertificateStatus
from audit.connection import StoreUnavailable
from audit.sample import Sample
from audit.stats import Statistics
from gate.service import Service

_PAUSE_SECONDS = 5


class Auditor:
    """Make one for a process: it keeps the labels that it has read."""

    def __init__(self, service: Service) -> None:
        self.sample = Sample(service.store)
        self.statistics = Statistics(self.sample)
        self.policies = {
            name: (policy, service.pipeline.scorer_version(policy))
            for name, policy in service.settings.policies.items()
        }
        """Each running policy, with its scorer version."""
        self._certificates = Certificates(self.sample)
        # Loaded on first use, it would stall every request and outlast a scrape's patience.
        import_module("scipy.special")

    async def certificates(self) -> list[CertificateStatus]:
        """For each running policy that has one."""
        return await self._certificates.statuses(self.policies)

    async def keep_current(self) -> None:
        """Tallies decisions as they come, so that no reader meets a backlog. Runs until it is cancelled."""
        while True:
            # Requests and probes already report an outage.
            with suppress(StoreUnavailable):
                await self.sample.tally.catch_up()
                await self.sample.tally.forget_expired()
                await self.sample.marks()
            await asyncio.sleep(_PAUSE_SECONDS)
