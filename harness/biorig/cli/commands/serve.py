"""The commands of the server."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from biorig.cli.options import Store, TheLab, argument, command, flag, option
from biorig.errors import BadInput
from biorig.lab import DEFAULT_STORE

app = typer.Typer()
tokens = typer.Typer(help="Make, list and revoke the server's tokens.", no_args_is_help=True)
app.add_typer(tokens, name="token")

Holder = Annotated[str, argument("NAME", "Who holds it. The journal names them.")]


@command(app)
def serve(
    config: Annotated[Path | None, option("FILE", "The benches, corpora and matchers.")] = None,
    store: Store = DEFAULT_STORE,
    host: Annotated[str, typer.Option(metavar="ADDRESS")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 takes a free one.")] = 8000,
    tls_cert: Annotated[Path | None, option("FILE", "A PEM chain.")] = None,
    tls_key: Annotated[Path | None, option("FILE", "Its key.")] = None,
    plain_http: Annotated[bool, flag("--plain-http", "Serve beyond loopback without TLS.")] = False,
    demo: Annotated[bool, flag("--demo", "Open on simulated benches.")] = False,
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
    for caution in configured.cautions():
        print(caution, file=sys.stderr)
    bound = listen(host, port, tls_cert, tls_key, plain_http)
    server = Server(store, configured)
    link = first_link(server.store, always=demo)

    async def announce() -> None:
        if demo:
            await demonstration.begin(server)
        print(bound.url, flush=True)
        if link:
            print(f"Sign in as admin, once: {bound.url}{link}", flush=True)
        else:
            print("`biorig token link NAME` gives a path that signs a browser in.", file=sys.stderr)
        print(f"Serving {server.store.name}. Ctrl-C pauses every run, and stops.", file=sys.stderr)

    mount(application := create_app(server))
    HttpServer(application, bound, announce).serve_until_stopped()


@command(tokens)
def create(
    lab: TheLab,
    name: Holder,
    role: Annotated[str, option("ROLE", "viewer, tester, operator, evaluator or admin.", "--role")],
) -> None:
    """Print a new bearer token. It cannot be shown again."""
    print(lab.tokens.create(name, role))


@command(tokens)
def link(lab: TheLab, name: Holder) -> None:
    """Print a path on the server that signs one browser in as NAME."""
    print(lab.tokens.link(name))


@command(tokens, "list")
def list_(lab: TheLab) -> None:
    """Show who has tokens."""
    for token in lab.tokens.all():
        revoked = f"  revoked {token.revoked:%Y-%m-%d %H:%M}" if token.revoked else ""
        print(f"{token.created:%Y-%m-%d %H:%M}  {token.role:<9}  {token.name}{revoked}")


@command(tokens)
def revoke(lab: TheLab, name: Holder) -> None:
    """Revoke all of NAME's tokens, and sign their browsers out."""
    print(f"Revoked: {lab.tokens.revoke(name)}")
