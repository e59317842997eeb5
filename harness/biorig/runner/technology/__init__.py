"""Runs technology TESTs, in blocks that a kill cannot undo."""
