"""The use cases, each once. `Lab` and `Evaluation` give them to Python and the command line."""

DEFAULT_STORE = "biorig-data"
