"""Readers of the files that users bring. An error says where the fault is, and how to mend it."""
