"""`make demo`: a gate of its own, filled with the example traffic."""
