"""Keeps deciding while Redis is away."""
