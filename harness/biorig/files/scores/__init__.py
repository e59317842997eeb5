"""Readers of score files."""
