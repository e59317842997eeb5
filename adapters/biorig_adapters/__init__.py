"""Devices and presenters, behind the ports. The harness finds them by entry point."""
