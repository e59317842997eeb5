"""Matchers: two open libraries, and a vendor's function, program or service."""
