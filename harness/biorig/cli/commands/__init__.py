"""The commands. Each imports its use case when it runs, so that `--help` is quick."""
