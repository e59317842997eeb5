"""Readers of file formats, whatever the files hold."""
