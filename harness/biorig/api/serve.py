"""Serving the application with uvicorn."""

import gc
import ipaddress
import socket
import ssl
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from types import FrameType

import uvicorn
from fastapi import FastAPI

from biorig.errors import Argument, BadInput, CannotWork

GRACE_S = 5  # for current requests, once the server is told to stop
KEEP_ALIVE_S = 75  # above clients' own, or one may send on a connection as it is being closed
GC_THRESHOLDS = 5_000, 2, 1_000  # every bench waits for a collection: keep each short, or rare
SWITCH_S = 0.0005  # how long a thread that folds a journal may keep the benches waiting


@dataclass(frozen=True)
class BoundSocket:
    socket: socket.socket
    url: str
    tls: tuple[Path, Path] | None  # a certificate and its key


def listen(host: str, port: int, cert: Path | None, key: Path | None, plain: bool) -> BoundSocket:
    """Binds the socket. This comes first, so that a busy port leaves nothing behind."""
    tls = _checked_tls(cert, key)
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError) as error:
        raise BadInput(f"{host!r} is not known ({error}); give an address", field="host") from None
    ip = ipaddress.ip_address(address[0])
    if not (ip.is_loopback or tls or plain):
        raise BadInput(
            f"on {host}, tokens and crew ids would cross the network in the clear; give ",
            Argument("tls_cert"),
            " and ",
            Argument("tls_key"),
            ", or ",
            Argument("plain_http"),
            " where a proxy or a container guards the port",
            field="host",
        )
    try:
        bound = socket.create_server(address, family=family, backlog=1024)
    except OSError as error:
        raise CannotWork(
            f"cannot listen on {host}, port {port}: {error.strerror}; choose another ",
            Argument("port"),
        ) from None
    # asyncio does this only for sockets of its own making. Without it, each answer is 40 ms late.
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    shown = "localhost" if ip.is_unspecified else f"[{host}]" if ":" in host else host
    return BoundSocket(bound, f"http{'s' if tls else ''}://{shown}:{bound.getsockname()[1]}", tls)


def _checked_tls(cert: Path | None, key: Path | None) -> tuple[Path, Path] | None:
    if not (cert or key):
        return None
    if not (cert and key):
        raise BadInput(
            Argument("tls_cert"), " and ", Argument("tls_key"), " go together; give both"
        )
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except OSError as error:
        raise BadInput(
            f"{cert}, {key}: {error.strerror}; give a certificate and its key as PEM files, "
            "with no password"
        ) from None
    return cert, key


class HttpServer(uvicorn.Server):
    def __init__(
        self, app: FastAPI, bound: BoundSocket, on_start: Callable[[], Awaitable[None]]
    ) -> None:
        cert, key = bound.tls or (None, None)
        config = uvicorn.Config(
            app,
            lifespan="on",
            ws="none",
            log_level="warning",
            access_log=False,  # addresses can hold a sign-in link, or a crew id as a filter
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_S,
            timeout_graceful_shutdown=GRACE_S,
            ssl_certfile=cert,
            ssl_keyfile=key,
        )
        super().__init__(config)
        self._server = app.state.server
        self._bound = bound
        self._on_start = on_start

    def serve_until_stopped(self) -> None:
        sys.setswitchinterval(SWITCH_S)
        gc.set_threshold(*GC_THRESHOLDS)
        gc.freeze()  # or each full collection would walk all that was imported
        self.run([self._bound.socket])
        if not self.started:
            raise CannotWork("the server did not start; see above")

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            await self._on_start()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._server.benches.close()  # first, since it also ends the streams
        await super().shutdown(sockets)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Stops on a signal, and does not raise it again: being told to stop is no failure."""
        self.should_exit = True
