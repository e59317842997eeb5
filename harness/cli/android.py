"""The commands for phones."""

import typer

app = typer.Typer()
