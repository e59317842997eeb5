"""Any reader that the system's libfprint drives."""
