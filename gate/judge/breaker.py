"""A circuit breaker, which spares a failing API and spares callers the wait for it."""

import time
from collections.abc import Callable


class Breaker:
    """Opens after `failures` in a row. While open it admits one trial call for each `cooldown`."""

    def __init__(self, failures: int, cooldown: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._limit = failures
        self._cooldown = cooldown
        self._clock = clock
        self._failures = 0
        self._next_trial = 0.0

    def admits(self) -> bool:
        """Whether a call may go out now."""
        if self._failures < self._limit:
            return True
        if self._clock() < self._next_trial:
            return False
        # Booking the next trial now means that a cancelled trial cannot leave the breaker stuck.
        self._next_trial = self._clock() + self._cooldown
        return True

    def succeeded(self) -> None:
        """The API answered."""
        self._failures = 0

    def failed(self) -> None:
        """The API was out of reach."""
        self._failures += 1
        self._next_trial = self._clock() + self._cooldown
