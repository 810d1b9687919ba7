"""Python's garbage collector, set for a process with a large heap that never changes."""

import gc

_ALLOCATIONS = 20_000


def collect_rarely() -> None:
    """At the default of 700 allocations, it walks each import's and each request's objects many times."""
    gc.set_threshold(_ALLOCATIONS, *gc.get_threshold()[1:])


def keep_what_is_loaded() -> None:
    """Leaves modules and models out of later collections, which would pause every request to walk them."""
    gc.freeze()
