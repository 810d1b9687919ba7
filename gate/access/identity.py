"""Who sent a request, and what that limits beyond the route."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from litestar.connection import ASGIConnection

from audit.review import Review
from audit.reviews import ReviewRefused
from gate.access.settings import Role
from gate.intake import build_job
from gate.pipeline import Job
from gate.refusal import FieldError, Refusal
from gate.settings import Settings

Connection = ASGIConnection[Any, Any, Any, Any]
Builder = Callable[[dict[str, Any], Settings, str], Job]


@dataclass(frozen=True)
class Identity:
    """The holder of a token."""

    name: str
    """Empty on a gate with no tokens."""
    role: Role
    policies: tuple[str, ...] | None = None
    """A caller's, with its default first. None is all of them."""

    def may_use(self, policy: str | None) -> bool:
        """Whether it may decide under this policy, and see what was."""
        return self.policies is None or policy in self.policies

    def job(self, data: dict[str, Any], settings: Settings, build: Builder = build_job) -> Job:
        """The job that a parsed request asks for, under a policy that it may use."""
        if self.policies is None:
            return build(data, settings, "default")
        try:
            job = build(data, settings, self.policies[0])
        except Refusal as refusal:
            if refusal.code != "unknown_policy":
                raise
            # The usual message would list other callers' policies.
            raise Refusal(refusal.code, *self._policy_fault("names no policy of this gate")) from None
        if not self.may_use(job.policy_name):
            raise Refusal("forbidden", *self._policy_fault("is not one of this token's"))
        return job

    def check_holds(self, review: Review) -> None:
        """A lease acts in its claimant's name, so no other token may use it."""
        if self.name and review.reviewer not in (None, self.name):
            raise ReviewRefused("lease_lost" if review.status == "claimed" else "closed")

    def _policy_fault(self, what: str) -> tuple[str, tuple[FieldError, ...]]:
        fault = FieldError(field="policy", detail=f"Expected one of: {', '.join(self.policies or ())}.")
        return f"`policy` {what}. {fault.detail}", (fault,)


LOCAL_USER = Identity("", "admin")
"""Whoever reaches a gate that has no tokens."""


def identify(connection: Connection, identity: Identity) -> None:
    """Leaves the guard's finding on the request."""
    connection.scope["user"] = identity


def identity_of(connection: Connection) -> Identity:
    """For a route that takes a token. It fails where the guard found nobody."""
    identity: Identity = connection.scope["user"]
    return identity


def identity_if_any(connection: Connection) -> Identity | None:
    """None where no guard ran, or none was passed."""
    identity: Identity | None = connection.scope.get("user")
    return identity
