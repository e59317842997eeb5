"""The command for the key that signs evidence."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from biorig.cli.options import Store
from biorig.errors import BadInput
from biorig.lab import DEFAULT_STORE

app = typer.Typer()


@app.command()
def signing_key(
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the private key, for safe keeping.")
    ] = None,
    use: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Sign with this private key from now on.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Sign with a new key from now on.")
    ] = False,
    store: Store = DEFAULT_STORE,
) -> None:
    """Print the public key that evidence is signed with, and its fingerprint."""
    from biorig.lab.reports.signing_key import public_key, replace_key, save_key, use_key

    if replace and (save or use):
        raise BadInput("give --replace alone, and --save before it for the old key or after it")
    if save:
        save_key(store, out=save)
    if use:
        use_key(store, file=use)
    if replace:
        print(
            f"Replaced the key {replace_key(store)}. Bundles that were handed out stay signed "
            "with it. Give the new one to those who check your evidence, and save it with --save.",
            file=sys.stderr,
        )
    pem, fingerprint = public_key(store)
    print(pem, end="")
    print(f"Fingerprint: {fingerprint}", file=sys.stderr)
