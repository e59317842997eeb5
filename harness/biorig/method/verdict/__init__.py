"""Rates, verdicts and open points, derived from the state."""
