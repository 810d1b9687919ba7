"""Reads rows from files as people save them, one row at a time."""
