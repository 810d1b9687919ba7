"""Shadow traffic: requests that are queued at once, and decided when there is time."""
