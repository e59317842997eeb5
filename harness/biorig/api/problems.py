"""Every error as problem+json (RFC 9457)."""

import logging
import re
from dataclasses import dataclass
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from msgspec import json
from starlette.exceptions import HTTPException

from biorig.errors import BadInput, BiorigError, Forbidden, NotAllowed, NotFound, Unsettled
from biorig.server.auth import Right

MEDIA_TYPE = "application/problem+json"
MAX_ERRORS_TOLD = 5

# The use cases word their cures for the command line.
_TAKES_A_ROLE = " (--role evaluator)"
_OPTION = re.compile(r"(?<![^\s(])--([a-z][a-z-]*)")
_STATUSES = ((NotFound, 404), (Forbidden, 403), (NotAllowed, 409), (BadInput, 422))


@dataclass(frozen=True)
class Problem:
    title: str
    status: int
    detail: str  # the cause and the cure
    type: str = "about:blank"


def problem(status: int, detail: str, **headers: str) -> Response:
    if status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    detail = detail.encode(errors="backslashreplace").decode()
    body = json.encode(Problem(HTTPStatus(status).phrase, status, detail))
    return Response(body, status, headers, MEDIA_TYPE)


def explain(error: BiorigError) -> tuple[int, str]:
    """Its HTTP status, and its message with fields in place of options."""
    status = next((status for kind, status in _STATUSES if isinstance(error, kind)), 503)
    status = 403 if _TAKES_A_ROLE in str(error) else status
    detail = str(error).replace(_TAKES_A_ROLE, "").removeprefix("the request: ")
    return status, _OPTION.sub(lambda option: option[1].replace("-", "_"), detail)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(BiorigError)
    async def refused(request: Request, error: BiorigError) -> Response:
        status, detail = explain(error)
        caller = request.state.caller
        request.state.may_have_acted = isinstance(error, Unsettled)
        if status == 503 and not (caller and caller.may(Right.TEST)):
            logging.getLogger("biorig").warning("%s", error)  # it may name a path, or a person
            detail = "the server cannot do that now; its log says why"
        return problem(status, detail)

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        # The values are left out, since they may be secrets or a whole crew table.
        first = error.errors()[:MAX_ERRORS_TOLD]
        told = (f"{' > '.join(map(str, e['loc']))[:200]}: {e['msg']}" for e in first)
        return problem(422, "; ".join(told))

    @app.exception_handler(HTTPException)
    async def unroutable(request: Request, error: HTTPException) -> Response:
        return problem(error.status_code, str(error.detail), **error.headers or {})

    @app.exception_handler(Exception)
    async def fault(request: Request, error: Exception) -> Response:
        return problem(500, "a fault in biorig; the server's log has the details")
