"""Measures a trace: the signals that `rules.diagnosis` reads."""
