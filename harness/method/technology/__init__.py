"""Technology TESTs: a matcher over a stored corpus (6.2)."""
