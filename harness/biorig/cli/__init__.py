"""The command line. Commands import their use case when called, so that each starts quickly."""
