"""A camera, through OpenCV."""
