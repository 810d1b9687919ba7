"""Decision records in Redis."""
