"""Simulated people at one of libfprint's own virtual readers."""
