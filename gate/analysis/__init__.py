"""The wording layer: what an LLM may write besides verdicts, and the checks that it must pass."""
