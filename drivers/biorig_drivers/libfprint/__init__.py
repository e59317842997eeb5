"""The system's libfprint, through ctypes."""
