"""Drafting, issuing and verifying reports."""
