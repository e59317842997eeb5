"""Pairs any imager with any matcher."""
