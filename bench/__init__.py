"""Benchmarks and model fitting."""
