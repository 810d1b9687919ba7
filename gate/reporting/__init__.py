"""`gate report`: measures across traffic."""
