"""Bounds on what one process takes on, so that what it accepts is answered in time."""
