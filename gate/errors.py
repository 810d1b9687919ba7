"""Faults that the operator can mend."""


class SetupError(Exception):
    """The gate cannot start. The message names the cause and the fix, and is shown with no traceback."""
