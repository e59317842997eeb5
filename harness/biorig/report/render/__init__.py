"""Renders a report as HTML and PDF."""
