"""Detectors of presentation attacks: a vendor's function, program or service."""
