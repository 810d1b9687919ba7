"""A response held in memory, within its own limit and the process's."""

from gate.http.admission import Admission
from gate.overload.refusals import Overloaded
from gate.proxy.wire import inflate, too_long
from gate.refusal import Refusal

# As for a request's body, so that large responses cannot shut out ordinary ones.
_FREE_BYTES = 64 * 1024


class Held:
    """Counts toward `max_in_flight_bytes` until `let_go`. One that is alone always fits."""

    def __init__(self, admission: Admission, most: int) -> None:
        self.request_bytes = 0
        self._admission = admission
        self._most = most
        self._body = bytearray()
        self._charged = 0
        self._lost: Refusal | None = None

    def add(self, chunk: bytes) -> None:
        """Raises Unreadable or Overloaded."""
        self._charge(len(self._body) + len(chunk))
        self._body += chunk

    def add_if_room(self, chunk: bytes) -> None:
        """Like `add`, but gives the body up, and leaves the raising to `plain`."""
        try:
            if self._lost is None:
                self.add(chunk)
        except Refusal as refusal:
            self._lost = refusal
            self.let_go()

    def plain(self, encoding: str) -> bytes:
        """The whole body, inflated. Raises as `add` does."""
        if self._lost:
            raise self._lost
        body = inflate(bytes(self._body), encoding, self._most)
        self._body.clear()
        self._charge(len(body))
        return body

    def let_go(self) -> None:
        """Gives its room back."""
        self._body.clear()
        self._charge(0)

    def _charge(self, size: int) -> None:
        if size > self._most:
            raise too_long(self._most)
        charge = max(0, size - _FREE_BYTES)
        total = self._admission.bytes - self._charged + charge
        alone = total - charge <= max(0, self.request_bytes - _FREE_BYTES)
        if charge > self._charged and not alone and total > self._admission.settings.max_in_flight_bytes:
            raise Overloaded("bytes")
        self._admission.bytes, self._charged = total, charge
