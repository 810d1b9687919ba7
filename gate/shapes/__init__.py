"""Records as users have them: other libraries' shapes, and any other by a map of paths."""
