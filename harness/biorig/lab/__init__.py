"""The use cases, each once. The command line calls these, and so can a Python program."""

DEFAULT_STORE = "biorig-data"
