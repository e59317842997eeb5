"""Setting a report as HTML and PDF."""
