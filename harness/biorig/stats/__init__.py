"""Rates, curves, intervals and fusion. Nothing is imported here: verdicts must start quickly."""
