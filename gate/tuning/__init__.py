"""Choosing a threshold: `gate calibrate` and `gate replay`."""
