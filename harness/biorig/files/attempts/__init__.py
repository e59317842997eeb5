"""Reads a table of ATTEMPTs, in biorig's own columns and words or in a lab's."""
