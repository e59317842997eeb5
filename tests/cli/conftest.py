from tests.cli.scores_command import scores

__all__ = ["scores"]
