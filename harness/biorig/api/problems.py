"""Every error as problem+json (RFC 9457)."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from msgspec import json
from starlette.exceptions import HTTPException

from biorig.errors import BadInput, BiorigError, ChangeTimedOut, Forbidden, NotAllowed, NotFound
from biorig.server.auth import Right
from biorig.server.documents import REQUEST

MEDIA_TYPE = "application/problem+json"
MAX_ERRORS_TOLD = 5

_STATUSES = ((NotFound, 404), (Forbidden, 403), (NotAllowed, 409), (BadInput, 422))


@dataclass(frozen=True)
class Problem:
    title: str
    status: int
    detail: str  # the cause and the cure
    type: str = "about:blank"
    field: str | None = None  # of the request, where one alone is at fault


def problem(status: int, detail: str, field: str | None = None, **headers: str) -> Response:
    if status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    detail = detail.encode(errors="backslashreplace").decode()
    body = json.encode(Problem(HTTPStatus(status).phrase, status, detail, field=field))
    return Response(body, status, headers, MEDIA_TYPE)


def of_error(error: BiorigError) -> Response:
    """Returns the response to an error. Its type alone gives the status."""
    status = next((status for kind, status in _STATUSES if isinstance(error, kind)), 503)
    return problem(status, str(error).removeprefix(f"{REQUEST}: "), error.field)


def _in_words(fault: Mapping[str, Any]) -> tuple[str, str]:
    """Returns the field of a malformed request, and what is wrong with it."""
    part, *within = fault["loc"]  # such as the body, or the query
    words = "is required" if fault["type"] == "missing" else fault["msg"]
    return " > ".join(map(str, within or [part]))[:200], words[:1].lower() + words[1:]


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(BiorigError)
    async def refused(request: Request, error: BiorigError) -> Response:
        caller = request.state.caller
        request.state.may_have_acted = isinstance(error, ChangeTimedOut)
        if not isinstance(error, BadInput) and not (caller and caller.may(Right.TEST)):
            logging.getLogger("biorig").warning("%s", error)  # it may name a path, or a person
            return problem(503, "the server cannot do that now; its log says why")
        return of_error(error)

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        # The values are left out, since they may be secrets or a whole crew table.
        faults = [_in_words(each) for each in error.errors()[:MAX_ERRORS_TOLD]]
        detail = "; ".join(f"{field}: {words}" for field, words in faults)
        return problem(422, detail, faults[0][0] if len(faults) == 1 else None)

    @app.exception_handler(HTTPException)
    async def unroutable(request: Request, error: HTTPException) -> Response:
        return problem(error.status_code, str(error.detail), None, **error.headers or {})

    @app.exception_handler(Exception)
    async def fault(request: Request, error: Exception) -> Response:
        return problem(500, "a fault in biorig; the server's log has the details")
