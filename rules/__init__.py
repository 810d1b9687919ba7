"""The vocabulary and all deterministic logic. No I/O, clock or model."""
