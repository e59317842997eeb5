"""A simulated EF01 fingerprint module."""
