"""The command for the key that signs evidence."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from biorig.cli.options import TheLab, command
from biorig.errors import BadInput

app = typer.Typer()


@command(app)
def signing_key(
    lab: TheLab,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the private key, for safe keeping.")
    ] = None,
    use: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Sign with this private key from now on.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Sign with a new key from now on.")
    ] = False,
) -> None:
    """Print the public key that evidence is signed with, and its fingerprint."""
    key = lab.signing_key
    if replace and (save or use):
        raise BadInput("give --replace alone, and --save before it for the old key or after it")
    if save:
        key.save(save)
    if use:
        key.use(use)
    if replace:
        print(
            f"Replaced the key {key.replace()}. Bundles that were handed out stay signed "
            "with it. Give the new one to those who check your evidence, and save it with --save.",
            file=sys.stderr,
        )
    pem, fingerprint = key.public()
    print(pem, end="")
    print(f"Fingerprint: {fingerprint}", file=sys.stderr)
