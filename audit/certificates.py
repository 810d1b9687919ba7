"""Stored format 1: certified thresholds, the tries that they cost, and whether they still hold."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal

from pydantic import AwareDatetime

from audit.certificate_drift import Drift, measure_drift
from audit.connection import reaching_redis
from audit.sample import Sample
from rules.assessment import Unit
from rules.frozen import Frozen
from rules.policy import Policy
from rules.trace import RiskLevel

# Tries whose periods overlap may share labels, so each gets a number past all of theirs.
_TRY = """#!lua
local name, first, last = unpack(ARGV)
local tries, number = redis.call('HGETALL', KEYS[1]), 1
for i = 1, #tries, 2 do
  local earlier, from, to = string.match(tries[i + 1], '(%S+) (%S+) (%S+)')
  if tries[i] == name then return tonumber(earlier) end
  if tonumber(from) <= tonumber(last) and tonumber(first) <= tonumber(to) then
    number = math.max(number, tonumber(earlier) + 1)
  end
end
if ARGV[4] == 'spend' then redis.call('HSET', KEYS[1], name, number .. ' ' .. first .. ' ' .. last) end
return number
"""


class Certificate(Frozen):
    """With this confidence, the false-release rate at this threshold is under the target."""

    format: Literal[1] = 1
    created_at: AwareDatetime
    policy: str
    scorer_version: str
    threshold: Unit
    risk_level: RiskLevel
    on_judge_failure: str
    target: float
    confidence: float
    labels: int
    release_share: float


class StoredCertificate(Certificate):
    """A certificate, with what drift is measured against."""

    scores: tuple[float, ...]
    """Those of the labelled answers, or an even pick of them."""


class CertificateStatus(Frozen):
    """A policy's latest certificate, beside the gate as it runs now."""

    certificate: Certificate
    void: bool
    """The scorer has changed, so the certificate says nothing."""
    applied: bool
    """The policy has the certified threshold, and the rules that it was certified with."""
    drift: Drift | None
    """Null when it is void, or until there are enough later scores."""


class Certificates:
    """Every method raises StoreUnavailable when Redis fails."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._redis = sample.store.redis
        self._try = self._redis.register_script(_TRY)

    async def save(self, certificate: StoredCertificate) -> None:
        """It replaces the policy's earlier one."""
        with reaching_redis():
            key = self._sample.keys.certificates
            await self._redis.hset(key, certificate.policy, certificate.model_dump_json())

    async def number_try(
        self, policy: str, scorer_version: str, name: str, times: Sequence[datetime], *, spend: bool
    ) -> int:
        """A try's number, from 1, among those on labels of the same period. A repeat keeps its number."""
        span = [min(times).timestamp(), max(times).timestamp()] if times else [0, 0]
        with reaching_redis():
            key = self._sample.keys.tries(policy, scorer_version)
            return int(await self._try(keys=[key], args=[name, *span, "spend" if spend else ""]))

    async def statuses(self, running: Mapping[str, tuple[Policy, str]]) -> list[CertificateStatus]:
        """For each running policy that has a certificate. `running` gives its rules and scorer version."""
        await self._sample.tally.catch_up()
        with reaching_redis():
            stored = await self._redis.hgetall(self._sample.keys.certificates)
        return [
            await self._status(StoredCertificate.model_validate_json(stored[name]), *running[name])
            for name in running
            if name in stored
        ]

    async def _status(
        self, stored: StoredCertificate, policy: Policy, scorer_version: str
    ) -> CertificateStatus:
        found = Certificate.model_validate(dict(stored))
        if found.scorer_version != scorer_version:
            return CertificateStatus(certificate=found, void=True, applied=False, drift=None)
        with reaching_redis():
            key = self._sample.keys.scores(found.policy, scorer_version)
            later = await self._redis.zrangebyscore(key, found.created_at.timestamp(), "+inf")
        rules = ("threshold", "risk_level", "on_judge_failure")
        return CertificateStatus(
            certificate=found,
            void=False,
            applied=all(getattr(found, name) == getattr(policy, name) for name in rules),
            drift=measure_drift(stored.scores, [float(one.rpartition(" ")[2]) for one in later]),
        )
