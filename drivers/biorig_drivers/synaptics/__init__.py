"""Synaptics match-on-chip fingerprint sensors over USB."""
