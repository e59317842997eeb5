"""The kinds of step in a sitting: an ATTEMPT, a measurement and a removal."""
