"""What every request passes first: who sends it, how often, from which site, and its size."""

import asyncio
import logging
import re
from collections import OrderedDict
from dataclasses import dataclass
from time import monotonic
from typing import TypeVar
from urllib.parse import unquote

from fastapi import Request, Response
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from biorig.api.problems import problem
from biorig.errors import CannotWork
from biorig.server import auth
from biorig.server.auth import Caller
from biorig.server.server import Server
from biorig.store.tokens import SESSION_S, digest

K = TypeVar("K")
V = TypeVar("V")

MAX_KEPT = 10_000  # names, addresses or secrets; the one that was seen longest ago makes room

PREFIX = "/api/v1"
MAX_BODY_BYTES = 16 << 20
MAX_ANONYMOUS_BYTES = 16 << 10
MAX_UPLOAD_S = 120
SIGN_IN = f"{PREFIX}/session"
# These read their own bodies, which are large.
STREAMED = re.compile(f"/evidence|{PREFIX}/(audits/file|evaluations/[^/]+/attempts/[^/]+/sample)")
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")

# A response that sets one of these itself keeps its own.
_HEADERS = {
    b"cache-control": b"no-store",
    b"content-security-policy": (
        b"default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; "
        b"frame-ancestors 'none'"
    ),
    b"cross-origin-resource-policy": b"same-origin",
    b"referrer-policy": b"same-origin",
    b"x-content-type-options": b"nosniff",
}


@dataclass(frozen=True)
class Limit:
    what: str
    per_s: float
    burst: int


CALLS = Limit("calls in one name", 1_000, 10_000)
ANONYMOUS = Limit("calls with no token from one address", 100, 1_000)
SIGN_INS = Limit("sign-ins and unknown tokens from one address", 10, 300)


class Throttle:
    """Rate limits, in memory. Callers count by name, so nobody's failures lock others out."""

    def __init__(self) -> None:
        self._names: OrderedDict[bytes, str] = OrderedDict()  # by their secret's digest
        self._full_at: OrderedDict[tuple[Limit, str], float] = OrderedDict()

    def exceeded(self, address: str, secret: str | None, is_signing_in: bool) -> Limit | None:
        """Counts a request, unless it is one too many."""
        name = self._names.get(digest(secret)) if secret and not is_signing_in else None
        limit = CALLS if name else SIGN_INS if secret or is_signing_in else ANONYMOUS
        key, now = (limit, name or address), monotonic()
        full_at = max(self._full_at.get(key, now), now) + 1 / limit.per_s
        if (full_at - now) * limit.per_s > limit.burst + 0.5:
            return limit
        _keep(self._full_at, key, full_at)
        return None

    def learn(self, secret: str, name: str | None) -> None:
        """Remembers whose a secret is, or with None that it is not valid."""
        if name:
            _keep(self._names, digest(secret), name)
        else:
            self._names.pop(digest(secret), None)


def _keep(kept: OrderedDict[K, V], key: K, value: V) -> None:
    kept[key] = value
    kept.move_to_end(key)
    if len(kept) > MAX_KEPT:
        kept.popitem(last=False)


def cookie_name(request: Request) -> str:
    """Returns the cookie's name. Browsers share cookies among ports, so it has the port."""
    port = (request.scope.get("server") or ("", 0))[1]
    return f"{'__Host-' if request.scope['scheme'] == 'https' else ''}biorig-{port}"


def set_session(request: Request, response: Response, caller: Caller | None) -> None:
    """Sets the browser's session cookie, or with None signs it out."""
    response.set_cookie(
        cookie_name(request),
        caller.secret if caller else "",
        max_age=SESSION_S if caller else 0,
        secure=request.scope["scheme"] == "https",
        httponly=True,
        samesite="lax",  # a link from elsewhere may open a page; reading one changes nothing
    )


async def identify(request: Request, server: Server) -> Caller | None:
    if header := request.headers.get("authorization"):
        scheme, _, token = header.partition(" ")
        if scheme.lower() != "bearer":
            return None
        return await asyncio.to_thread(auth.by_token, server.store, token.strip())
    if secret := request.cookies.get(cookie_name(request)):
        return await asyncio.to_thread(auth.by_session, server.store, secret)
    return None


def _is_from_another_site(request: Request) -> bool:
    """Whether a page of another site, or of another port of this host, sent it."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers.get("host")


class AccessMiddleware:
    """The middleware. It sets `request.state.caller`, and reads `request.state.body`."""

    def __init__(self, app: ASGIApp, server: Server) -> None:
        self._app = app
        self._server = server
        self._throttle = Throttle()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = {name for name, _ in message["headers"]}
                added = (header for header in _HEADERS.items() if header[0] not in own)
                message["headers"] = [*message["headers"], *added]
            await send(message)

        # An id such as 2027/014 is one segment. `route.segment` decodes what is left.
        parts = scope["raw_path"].decode("latin-1").partition("?")[0].split("/")
        escaped = (unquote(part).replace("%", "%25").replace("/", "%2F") for part in parts)
        scope["path"] = "/".join(escaped)
        request = Request(scope, receive)
        try:
            refusal = await self._refusal(request)
        except ClientDisconnect:
            return None
        if refusal:
            return await refusal(scope, receive, send_guarded)
        if STREAMED.fullmatch(scope["path"]):
            return await self._app(scope, receive, send_guarded)
        unread = [{"type": "http.request", "body": request.state.body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, receive_again, send_guarded)

    async def _refusal(self, request: Request) -> Response | None:
        state, path = request.state, request.scope["path"]
        state.caller, state.body = None, b""
        is_safe = request.method in SAFE_METHODS
        if not is_safe and _is_from_another_site(request):
            return problem(403, "a page of another site sent this request")
        is_signing_in = (request.method, path) == ("POST", SIGN_IN) or path.startswith("/sign-in/")
        secret = request.headers.get("authorization") or request.cookies.get(cookie_name(request))
        address = request.client.host if request.client else ""
        if limit := self._throttle.exceeded(address, secret, is_signing_in):
            detail = f"{limit.what} are above the limit of {limit.per_s:,} a second; slow down"
            return problem(429, detail, **{"Retry-After": "1"})
        try:
            state.caller = await identify(request, self._server)
        except CannotWork as error:
            logging.getLogger("biorig").warning("%s", error)
            return problem(503, "the store cannot be reached; try again", **{"Retry-After": "1"})
        if secret:
            self._throttle.learn(secret, state.caller and state.caller.name)
        if not state.caller and path.startswith(f"{PREFIX}/") and not is_signing_in:
            return problem(401, "give a valid token: Authorization: Bearer TOKEN")
        return None if is_safe or STREAMED.fullmatch(path) else await _read_body(request)


async def _read_body(request: Request) -> Response | None:
    limit = MAX_BODY_BYTES if request.state.caller else MAX_ANONYMOUS_BYTES
    too_large = problem(413, f"the request is above the limit of {limit:,} bytes")
    if int(request.headers.get("content-length", 0)) > limit:
        return too_large
    body = bytearray()
    try:
        async with asyncio.timeout(MAX_UPLOAD_S):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    return too_large
    except TimeoutError:
        return problem(408, f"the request did not arrive within {MAX_UPLOAD_S} s")
    request.state.body = bytes(body)
    return None
