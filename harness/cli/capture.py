"""The command that takes one picture."""

import typer

app = typer.Typer()
