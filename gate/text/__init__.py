"""Reading English text: sentences, words and typed values. Claims and the verifier share it."""
