"""The crew's right to their data, and to its erasure."""
