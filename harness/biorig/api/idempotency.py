"""A call that carries an `Idempotency-Key` acts once, however often it is sent."""

import asyncio
import unicodedata
from contextlib import suppress
from urllib.parse import unquote

from fastapi import Request, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from biorig.api import problems
from biorig.api.middleware import PREFIX, SAFE_METHODS, SIGN_IN, STREAMED
from biorig.api.problems import problem
from biorig.errors import BiorigError, CannotWork
from biorig.server.server import Server
from biorig.store.idempotency import Call

HEADER = "Idempotency-Key"
MAX_KEY_LENGTH = 255

_EVALUATIONS = f"{PREFIX}/evaluations/"


def takes_a_key(method: str, path: str) -> bool:
    is_change = method not in SAFE_METHODS and path != SIGN_IN and not STREAMED.fullmatch(path)
    return is_change and path.startswith(f"{PREFIX}/")


class Idempotency:
    def __init__(self, app: ASGIApp, server: Server) -> None:
        self._app = app
        self._server = server

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not takes_a_key(scope["method"], scope["path"]):
            return await self._app(scope, receive, send)
        request = Request(scope)
        if not (key := request.headers.get(HEADER)):
            return await self._app(scope, receive, send)
        call = Call(self._server.store, request.state.caller.secret, key)
        if answer := await _earlier_answer(call, request, key):
            return await answer(scope, receive, send)

        messages: list[Message] = []

        async def hold(message: Message) -> None:
            messages.append(message)

        # If this raises, the key stays taken: it may have acted.
        await self._app(scope, receive, hold)
        status, body = messages[0]["status"], b"".join(m.get("body", b"") for m in messages)
        with suppress(CannotWork):  # then a retry is told that the fate is unknown
            if not 400 <= status < 500:
                await asyncio.to_thread(call.finish, status, body)
            elif not getattr(request.state, "may_have_acted", False):
                await asyncio.to_thread(call.abandon)
        for message in messages:
            await send(message)
        return None


async def _earlier_answer(call: Call, request: Request, key: str) -> Response | None:
    """Returns the stored answer or a refusal, or None for the one request that is to act."""
    if len(key) > MAX_KEY_LENGTH:
        return problem(422, f"{HEADER}: give at most {MAX_KEY_LENGTH} characters")
    path, about = request.scope["path"], None
    if path.startswith(_EVALUATIONS):
        # As the store spells it, or an erasure would miss this answer.
        id_ = unquote(path.removeprefix(_EVALUATIONS).partition("/")[0])
        about = unicodedata.normalize("NFC", id_).replace("\0", "")
    whole = (
        repr((request.method, path, request.scope["query_string"])).encode() + request.state.body
    )
    try:
        earlier = await asyncio.to_thread(call.begin, whole, about)
    except CannotWork:
        return problem(503, "the store cannot be reached; try again")
    except BiorigError as error:
        return problems.of_error(error, request.app.state.server.hide)
    if not earlier:
        return None
    if earlier.status is None:
        return problem(
            409, "the call with that key is under way, or was cut off; see whether it took effect"
        )
    if earlier.body is None:
        return problem(410, "that call was made, but an erasure has deleted its answer")
    kind = problems.MEDIA_TYPE if earlier.status >= 400 else "application/json"
    return Response(earlier.body, earlier.status, {"Idempotent-Replayed": "true"}, kind)
