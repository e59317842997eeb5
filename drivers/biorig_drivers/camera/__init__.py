"""Cameras, streams and recordings, through OpenCV."""
