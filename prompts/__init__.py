"""Every prompt text, versioned, with its reply schema."""
