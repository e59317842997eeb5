"""A network camera that serves MJPEG."""
