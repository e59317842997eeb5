"""What every request passes first: who sends it, how often, from which site, and its size."""

import asyncio
import logging
from urllib.parse import unquote

from fastapi import Request, Response
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from biorig.api.middleware.rate_limit import Throttle
from biorig.api.problems import problem
from biorig.errors import CannotWork
from biorig.server import auth
from biorig.server.auth import Caller
from biorig.server.server import Server

PREFIX = "/api/v1"
MAX_BODY_BYTES = 16 << 20
MAX_ANONYMOUS_BYTES = 16 << 10
MAX_UPLOAD_S = 120
SIGN_IN = f"{PREFIX}/session"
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


def cookie_name(request: Request) -> str:
    """Browsers share cookies among a host's ports, so two servers need two names."""
    port = (request.scope.get("server") or ("", 0))[1]
    return f"{'__Host-' if request.scope['scheme'] == 'https' else ''}biorig-{port}"


def set_session(request: Request, response: Response, caller: Caller | None) -> None:
    """None signs the browser out."""
    response.set_cookie(
        cookie_name(request),
        caller.secret if caller else "",
        max_age=auth.SESSION_S if caller else 0,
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
    """Another port of this host counts too. A program that is no browser sends neither header."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers.get("host")


class Gate:
    """It leaves `request.state.caller`, and `request.state.body`, which is read into memory."""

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

        # An id such as 2027/014 is one segment. `routing.segment` decodes what is left.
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
            return problem(401, "give a token that is in force: Authorization: Bearer TOKEN")
        return None if is_safe else await _read_body(request)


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
