"""Proxy mode: the gate in front of a model's API or a RAG service."""
