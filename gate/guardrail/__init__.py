"""LiteLLM's generic guardrail."""
