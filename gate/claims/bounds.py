"""Stops the cutting of a trace that is out of time, or that would fill the memory. Its answer escalates."""

import time


class TooFragmented(Exception):
    """The text falls into far more pieces than any prose, table or record of its length."""


class Allowance:
    """What the pieces of so many characters may come to. Headers and keys are repeated in statements."""

    def __init__(self, characters: int, deadline: float = float("inf")) -> None:
        self._pieces = 100_000 + characters // 40
        self._characters = 2_000_000 + 4 * characters
        self._deadline = deadline

    def spend(self, statement: str) -> None:
        """Counts one piece. Raises TooFragmented, or TimeoutError."""
        self._pieces -= 1
        self._characters -= len(statement)
        if self._pieces < 0 or self._characters < 0:
            raise TooFragmented
        if time.monotonic() > self._deadline:
            raise TimeoutError
