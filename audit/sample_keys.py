"""Stored format 1: the keys of labels, tallies and certificates."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SampleKeys:
    """The keys under one prefix."""

    prefix: str

    @property
    def marks(self) -> str:
        """A list of every label and skip, in the order given. It only grows."""
        return f"{self.prefix}sample:marks"

    @property
    def waiting(self) -> str:
        """A sorted set of the sampled ids that have no label or skip, scored by their random draw."""
        return f"{self.prefix}sample:waiting"

    @property
    def strata(self) -> str:
        """A hash of each stratum that has had traffic, by its id."""
        return f"{self.prefix}sample:strata"

    def active(self, stratum: str) -> str:
        """A sorted set of the stratum's first and last decision of each hour, scored by time."""
        return f"{self.prefix}sample:active:{stratum}"

    def unlabelled(self, stratum: str) -> str:
        """A sorted set of the stratum's sampled ids that have no label or skip, scored by time."""
        return f"{self.prefix}sample:unlabelled:{stratum}"

    def lease(self, decision_id: str) -> str:
        """A string: who was last shown this decision to label."""
        return f"{self.prefix}sample:lease:{decision_id}"

    def scores(self, policy: str, scorer_version: str) -> str:
        """A sorted set of the latest `{id} {score}`, scored by time."""
        return f"{self.prefix}scores:{policy}:{scorer_version}"

    def tries(self, policy: str, scorer_version: str) -> str:
        """A hash of the calibrations that were tried, by fingerprint."""
        return f"{self.prefix}tries:{policy}:{scorer_version}"

    @property
    def certificates(self) -> str:
        """A hash of each policy's latest certificate."""
        return f"{self.prefix}certificates"
