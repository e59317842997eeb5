"""The commands for score files."""

import typer

app = typer.Typer()
