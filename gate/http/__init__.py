"""The HTTP service: a controller for each topic, assembled in `app`."""
