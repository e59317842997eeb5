"""Devices in software, for the real drivers to talk to."""
