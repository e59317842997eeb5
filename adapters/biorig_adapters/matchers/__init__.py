"""Matchers: two open libraries, and a vendor's over HTTP."""
