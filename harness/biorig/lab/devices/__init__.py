"""Trying devices out, apart from any evaluation."""
