"""Serves a simulated TOE's API on loopback. A fault strikes the reply that carries a result."""

import json
import select
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from threading import Condition
from typing import Annotated, Any
from urllib.parse import unquote
from uuid import uuid4

from pydantic import Field

from biorig.method.profile.fields import Share
from biorig.plugin import WIRING, Cue
from biorig_simulators.base import Faults, Parts, PopulatedSimulator, Touch
from biorig_simulators.population import Population
from biorig_simulators.portrait import portrait
from biorig_simulators.references import MatchingOptions, References

TICK_S = 0.02
MAX_REQUEST_BYTES = 1 << 16
MAX_TRANSACTIONS = 1000  # that are remembered


class HttpFaults(Faults):
    noise: Share = 0  # stray bytes come before it
    cut: Share = 0  # its body breaks off
    gap: Share = 0  # its body stops in the middle for `delay_s`
    late: Share = 0  # it comes after `delay_s`
    stale: Share = 0  # an accept of another transaction comes in its place
    unplug: Share = 0  # the connection closes without it
    gateway: Share = 0  # a proxy's page comes in its place, with status 502
    redirect: Share = 0  # a redirect comes in its place
    blind: Share = 0  # the sensor sees nothing, though the server answers
    dead: Share = 0  # the server never answers again


def message(status: int, body: bytes, *headers: str) -> bytes:
    lines = [
        f"HTTP/1.1 {status} {HTTPStatus(status).phrase}",
        "Server: biorig-simulator",
        "Connection: close",
        f"Content-Length: {len(body)}",
        *headers,
    ]
    return "\r\n".join([*lines, "", ""]).encode() + body


def reply(status: int, document: dict[str, Any]) -> bytes:
    return message(status, json.dumps(document).encode(), "Content-Type: application/json")


@dataclass
class Transaction:
    id: str
    action: str  # enrol, verify or detect
    user: str | None
    is_abandoned: Callable[[], bool] = lambda: False
    result: dict[str, Any] | None = None
    touch: Touch | None = None


class Service:
    """The TOE's users, and the transaction that waits for a presentation."""

    def __init__(self, references: References, population: Population, threshold: float) -> None:
        self._population = population
        self._threshold = threshold
        self.references = references
        self.changed = Condition()  # held for every use
        self.transactions: dict[str, Transaction] = {}
        self._waiting: Transaction | None = None
        self._touch: Touch | None = None  # on the sensor, and not yet used

    def begin(self, action: str, user: str | None, id_: str | None) -> Transaction:
        self._waiting = transaction = Transaction(id_ or uuid4().hex, action, user)
        self.transactions[transaction.id] = transaction
        if len(self.transactions) > MAX_TRANSACTIONS:
            del self.transactions[next(iter(self.transactions))]
        self.sense(self._touch)
        return transaction

    def sense(self, touch: Touch | None) -> None:
        self._touch = touch
        if touch and (transaction := self._waiting) and not transaction.is_abandoned():
            self._waiting = self._touch = None
            transaction.touch = touch
            transaction.result = {"transaction": transaction.id} | self._decide(transaction, touch)
            self.changed.notify_all()

    def _decide(self, transaction: Transaction, touch: Touch) -> dict[str, Any]:
        user = transaction.user
        if not touch.sample:
            return {"result": "error", "reason": "bad sample"}
        if transaction.action == "enrol":
            self.references.store(user := user or uuid4().hex, touch.sample)
            return {"result": "enrolled", "user": user}
        if transaction.action == "detect":
            is_live, liveness = self._population.detect(touch.sample)
            scores = {"score": liveness, "spoof_score": 2 * self._threshold - liveness}
            return {"result": "live" if is_live else "spoof", **scores}
        if user and user not in self.references:
            return {"result": "error", "reason": "unknown user"}
        word, who, score = self.references.decide(touch.sample, user)
        return {"result": word, "user": who, "score": score}


class HttpSimulatorOptions(MatchingOptions):
    token: Annotated[str | None, Field(repr=False), WIRING] = None  # wanted as a Bearer token
    portraits: Annotated[bool, WIRING] = False  # a result has a drawn face, in `picture`
    faults: Annotated[HttpFaults, Field(default_factory=HttpFaults), WIRING]


class HttpSimulator(PopulatedSimulator[HttpSimulatorOptions]):
    schema = HttpSimulatorOptions
    address_option = "url"

    def start(self, memory: Path | None) -> None:
        references = References(self.options, self.population, memory)
        self._service = Service(references, self.population, self.options.threshold)
        self._is_dead = False
        self._address = self.listen_for_http(self._respond)

    def present(self, cue: Cue) -> None:
        touch = self.touch(cue, self.options.faults)
        self._is_dead |= touch.fault == "dead"
        with self._service.changed:
            self._service.sense(None if touch.fault in ("blind", "dead") else touch)

    def lift(self) -> None:
        with self._service.changed:
            self._service.sense(None)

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
            case "POST", ("enrol" | "verify" | "detect") as action:
                transaction = service.begin(action, body.get("user"), body.get("transaction"))
                return self._once_decided(transaction, request)
            case "POST", ("enrol" | "verify" | "detect") as action, "start":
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
        if self.options.portraits and touch.sample:
            result = result | {"picture": b64encode(portrait(touch.sample)).decode()}
        whole = reply(200, result)
        if not touch.fault:
            return [whole]
        passed = {"result": "live" if transaction.action == "detect" else "accept", "score": 99}
        return self.options.faults.spoil(
            touch,
            whole,
            at=len(whole) - touch.random.randint(1, 10),
            stale=[reply(200, result | passed | {"transaction": "old"})],
            gateway=[message(502, b"<h1>Bad gateway</h1>", "Content-Type: text/html")],
            redirect=[message(307, b"", "Location: /health")],
        )
