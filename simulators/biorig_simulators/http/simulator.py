"""Serves the simulated TOE over HTTP, on loopback. A fault strikes the reply with a result."""

import json
import select
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Annotated, Any
from urllib.parse import unquote

from pydantic import Field

from biorig.plugin import WIRING, Cue
from biorig_simulators.base import PopulatedSimulator
from biorig_simulators.http.faults import HttpFaults, reply, spoil
from biorig_simulators.http.service import Service, Transaction
from biorig_simulators.named_references import MatchingOptions, References

TICK_S = 0.02
MAX_REQUEST_BYTES = 1 << 16

Parts = list[bytes | float]  # to send, and to wait


class HttpSimulatorOptions(MatchingOptions):
    token: Annotated[str | None, Field(repr=False), WIRING] = None  # wanted as a Bearer token
    faults: Annotated[HttpFaults, Field(default_factory=HttpFaults), WIRING]


class HttpSimulator(PopulatedSimulator[HttpSimulatorOptions]):
    schema = HttpSimulatorOptions
    address_option = "url"

    def start(self, memory: Path | None) -> None:
        self._service = Service(References(self.options, self.population, memory))
        self._is_dead = False
        serve = self._serve

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                serve(self)

            do_POST = do_DELETE = do_GET  # noqa: N815

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        name = "biorig-http-simulator"
        Thread(target=self._server.serve_forever, args=[TICK_S], name=name, daemon=True).start()

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self._server.server_port}"

    def present(self, cue: Cue) -> None:
        touch = self.touch(cue, self.options.faults)
        self._is_dead |= touch.fault == "dead"
        with self._service.changed:
            self._service.sense(None if touch.fault in ("blind", "dead") else touch)

    def lift(self) -> None:
        with self._service.changed:
            self._service.sense(None)

    def stop(self) -> None:
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()

    def _serve(self, request: BaseHTTPRequestHandler) -> None:
        with suppress(OSError):  # the client has gone, or this machine's disk is full
            self.send(self._respond(request), request.wfile.write)

    def _respond(self, request: BaseHTTPRequestHandler) -> Parts:
        try:
            size = min(abs(int(request.headers["Content-Length"] or 0)), MAX_REQUEST_BYTES)
            body = {key: str(v) for key, v in json.loads(request.rfile.read(size) or "{}").items()}
        except (ValueError, AttributeError, RecursionError):
            return [reply(400, {"reason": "the body is no JSON object"})]
        if self._is_dead:
            return []
        token = self.options.token
        if token and request.headers["Authorization"] != f"Bearer {token}":
            return [reply(401, {"reason": "wrong token"})]
        with self._service.changed:
            return self._route(request, body)

    def _route(self, request: BaseHTTPRequestHandler, body: dict[str, Any]) -> Parts:
        service = self._service
        match request.command, *map(unquote, request.path.split("/")[1:]):
            case "GET", "health":
                return [reply(200, {"version": "1.0", "threshold": self.options.threshold})]
            case "GET", "users", user if user in service.references:
                return [reply(200, {"user": user})]
            case "DELETE", "users", user if service.references.delete(user):
                return [reply(200, {"user": user})]
            case "POST", ("enrol" | "verify") as action:
                transaction = service.begin(action, body.get("user"), body.get("transaction"))
                return self._once_decided(transaction, request)
            case "POST", ("enrol" | "verify") as action, "start":
                transaction = service.begin(action, body.get("user"), body.get("transaction"))
                return [reply(202, {"transaction": transaction.id})]
            case "GET", "transactions", id_ if id_ in service.transactions:
                return self._as_it_stands(service.transactions[id_])
        return [reply(404, {"reason": "not found"})]

    def _once_decided(self, transaction: Transaction, request: BaseHTTPRequestHandler) -> Parts:
        transaction.is_abandoned = lambda: bool(select.select([request.connection], [], [], 0)[0])
        while not transaction.result:
            if transaction.is_abandoned() or self.stopping.is_set():
                transaction.is_abandoned = lambda: True  # the connection is about to close
                return []
            self._service.changed.wait(TICK_S)
        return self._as_it_stands(transaction)

    def _as_it_stands(self, transaction: Transaction) -> Parts:
        touch, result = transaction.touch, transaction.result
        if not (touch and result):
            return [reply(200, {"transaction": transaction.id, "result": "pending"})]
        if not touch.fault:
            return [reply(200, result)]
        return spoil(touch.fault, touch.random, result, self.options.faults.delay_s)
