"""Synaptics match-on-chip sensors as a TOE."""
