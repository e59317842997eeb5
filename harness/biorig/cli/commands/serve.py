"""The commands of the server."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from biorig.cli.options import Store
from biorig.errors import BadInput
from biorig.lab import DEFAULT_STORE

app = typer.Typer()
tokens = typer.Typer(help="Make, list and revoke the server's tokens.", no_args_is_help=True)
app.add_typer(tokens, name="token")

Holder = Annotated[
    str, typer.Argument(metavar="NAME", help="Who holds it. The journal names them.")
]


@app.command()
def serve(
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The benches, corpora and matchers.")
    ] = None,
    store: Store = DEFAULT_STORE,
    host: Annotated[str, typer.Option(metavar="ADDRESS")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 takes a free one.")] = 8000,
    tls_cert: Annotated[Path | None, typer.Option(metavar="FILE", help="A PEM chain.")] = None,
    tls_key: Annotated[Path | None, typer.Option(metavar="FILE", help="Its key.")] = None,
    plain_http: Annotated[
        bool, typer.Option("--plain-http", help="Serve beyond loopback without TLS.")
    ] = False,
    demo: Annotated[bool, typer.Option("--demo", help="Open on simulated benches.")] = False,
) -> None:
    """Serve the REST API and the console until stopped. The first line of output is the address."""
    from biorig.api.app import create_app
    from biorig.api.serve import HttpServer, listen
    from biorig.console.app import mount
    from biorig.server import demo as demonstration
    from biorig.server.auth import first_link
    from biorig.server.benches.config import Config
    from biorig.server.server import Server

    if demo and config:
        raise BadInput("--demo has its own benches; leave out --config")
    configured = Config(demonstration.CONFIG if demo else config)
    listener = listen(host, port, tls_cert, tls_key, plain_http)
    lab = Server(store, configured)
    link = first_link(lab.store, always=demo)

    async def announce() -> None:
        if demo:
            await demonstration.begin(lab)
        print(listener.url, flush=True)
        if link:
            print(f"Sign in as admin, once: {listener.url}{link}", flush=True)
        else:
            print("`biorig token link NAME` gives a path that signs a browser in.", file=sys.stderr)
        print(f"Serving {lab.store.name}. Ctrl-C pauses every run, and stops.", file=sys.stderr)

    mount(application := create_app(lab))
    HttpServer(application, listener, announce).serve_until_stopped()


@tokens.command()
def create(
    name: Holder,
    role: Annotated[
        str,
        typer.Option(
            "--role", metavar="ROLE", help="viewer, tester, operator, evaluator or admin."
        ),
    ],
    store: Store = DEFAULT_STORE,
) -> None:
    """Print a new bearer token. It cannot be shown again."""
    from biorig.server.auth import create_token

    print(create_token(name, role, store))


@tokens.command()
def link(name: Holder, store: Store = DEFAULT_STORE) -> None:
    """Print a path on the server that signs one browser in as NAME."""
    from biorig.server.auth import link

    print(link(name, store))


@tokens.command("list")
def list_(store: Store = DEFAULT_STORE) -> None:
    """Show who has tokens."""
    from biorig.server.auth import list_tokens

    for token in list_tokens(store):
        revoked = f"  revoked {token.revoked:%Y-%m-%d %H:%M}" if token.revoked else ""
        print(f"{token.created:%Y-%m-%d %H:%M}  {token.role:<9}  {token.name}{revoked}")


@tokens.command()
def revoke(name: Holder, store: Store = DEFAULT_STORE) -> None:
    """Revoke all of NAME's tokens, and sign their browsers out."""
    from biorig.server.auth import revoke_tokens

    print(f"Revoked: {revoke_tokens(name, store)}")
