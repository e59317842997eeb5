"""The commands that look at a bench before an evaluation does."""

import typer

app = typer.Typer()
