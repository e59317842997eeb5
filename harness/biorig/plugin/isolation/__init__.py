"""Threads and processes that keep blocking or crashing code away from a sitting."""
