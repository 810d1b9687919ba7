"""Review and webhooks: their settings, background work and metrics."""
