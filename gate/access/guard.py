"""The guard of every route. A route says who may use it in its `opt`; one that says nothing is an admin's."""

from dataclasses import dataclass
from typing import Any

from litestar.handlers import BaseRouteHandler

from gate.access.identity import LOCAL_USER, Connection, Identity, identify
from gate.access.sessions import COOKIE, Sessions
from gate.access.settings import Role
from gate.access.tokens import Tokens
from gate.http.loopback import only_this_machine
from gate.refusal import Refusal


@dataclass(frozen=True)
class Rule:
    """Who may use a route."""

    roles: tuple[Role, ...] = ("admin",)
    headers: tuple[str, ...] = ()
    """Headers that may carry the bare token, for clients that cannot send `Authorization`."""
    session: bool = False
    """Whether the console's cookie will do."""
    anonymous: bool = False
    """Whether it is needed in order to log in."""


BEFORE_LOGIN = {"access": Rule(anonymous=True)}


def allow(*roles: Role, headers: tuple[str, ...] = (), session: bool = False) -> dict[str, Any]:
    """The `opt` of a route for these roles, and for admins."""
    return {"access": Rule((*roles, "admin"), headers, session)}


def rule_of(handler: BaseRouteHandler) -> Rule | None:
    """None for a probe, which is marked `open`."""
    return None if handler.opt.get("open") else handler.opt.get("access", Rule())


class Guard:
    """Runs before a route reads its body."""

    def __init__(self, tokens: Tokens, sessions: Sessions | None = None) -> None:
        self._tokens = tokens
        self._sessions = sessions

    async def __call__(self, connection: Connection, handler: BaseRouteHandler) -> None:
        # The framework adds these routes, and they would inherit their router's rule.
        rule = Rule() if connection.scope.get("method") == "OPTIONS" else rule_of(handler)
        if rule is None:
            return
        if not self._tokens:
            only_this_machine(connection)
            identify(connection, LOCAL_USER)
        elif not rule.anonymous:
            identity = await self._authenticate(connection, rule)
            if identity.role not in rule.roles:
                needed = " or ".join(f"`{role}`" for role in rule.roles)
                raise Refusal("forbidden", f"This needs the role {needed}. The token has `{identity.role}`.")
            identify(connection, identity)

    async def _authenticate(self, connection: Connection, rule: Rule) -> Identity:
        presented = _presented(connection, rule)
        for text in presented:
            if token := self._tokens.find(text):
                return token.identity
        if presented:
            raise Refusal("unauthorized", "This is not a token of this gate.")
        if not (rule.session and self._sessions):
            raise Refusal("unauthorized", "This route needs a token. Send `Authorization: Bearer TOKEN`.")
        if identity := await self._sessions.find(connection.cookies.get(COOKIE, "")):
            return identity
        raise Refusal("unauthorized", "You are not logged in, or your session has ended.")


def _presented(connection: Connection, rule: Rule) -> list[str]:
    """Other schemes are passed over: a proxy in front may ask for a Basic login of its own."""
    scheme, _, bearer = connection.headers.get("authorization", "").partition(" ")
    found = [bearer] if scheme.lower() == "bearer" else []
    found += [connection.headers[name] for name in rule.headers if name in connection.headers]
    return [text.strip() for text in found]
