"""The commands of the server."""

import typer

app = typer.Typer()
