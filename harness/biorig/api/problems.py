"""Every error as problem+json (RFC 9457)."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from itertools import islice, takewhile
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from msgspec import json
from starlette.exceptions import HTTPException

from biorig.errors import (
    Argument,
    BadInput,
    BiorigError,
    ChangeTimedOut,
    Forbidden,
    NotAllowed,
    NotFound,
    Outdated,
    without_hints,
)
from biorig.server.auth import Right
from biorig.server.documents import REQUEST
from biorig.server.paths import PathHider

MEDIA_TYPE = "application/problem+json"
OUTDATED = "urn:biorig:outdated"  # the `type` of a problem that a colleague's change caused
MAX_ERRORS_TOLD = 5

_STATUSES = ((NotFound, 404), (Forbidden, 403), (NotAllowed, 409), (BadInput, 422))
_NAME_OF_A_TYPE = re.compile(r"constrained-|function-|literal\[|str-enum\[|\[key\]")
_WORDS = {
    "missing": "is required",
    "string_too_short": "is required",
    "string_too_long": "is too long; give at most {max_length:,} characters",
    "string_pattern_mismatch": "is too long, or has a character that is not allowed here",
    "too_long": "is too long; give at most {max_length:,}",
    "int_type": "give a whole number",
    "int_parsing": "give a whole number",
    "greater_than_equal": "give {ge:,} or more",
    "less_than_equal": "give {le:,} or less",
    "less_than": "give less than {lt:,}",
    "enum": "give {expected}",
}


@dataclass(frozen=True)
class Fault:
    """What is wrong with one field of a request."""

    field: str
    detail: str


@dataclass(frozen=True)
class Problem:
    title: str
    status: int
    detail: str  # the cause and the cure; a field that it refers to is in backticks
    type: str = "about:blank"
    field: str | None = None  # of the request, where one alone is at fault
    errors: Sequence[Fault] = ()  # for each field that is at fault


def problem(status: int, detail: str, **headers: str) -> Response:
    if status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    return _response(Problem(HTTPStatus(status).phrase, status, _encodable(detail)), headers)


def of_error(error: BiorigError, hide: PathHider) -> Response:
    """Returns the response to an error. Its type alone gives the status."""
    status = next((status for kind, status in _STATUSES if isinstance(error, kind)), 503)
    parts = without_hints(error.args)
    words = "".join(f"`{part}`" if isinstance(part, Argument) else part for part in parts)
    if (hidden := hide.all(words)) != words:
        logging.getLogger("biorig").warning("%s", error)
    words = _encodable(hidden.removeprefix(f"{REQUEST}: "))
    if error.field:
        return _of_faults(status, [Fault(error.field, words)])
    kind = OUTDATED if isinstance(error, Outdated) else Problem.type
    return _response(Problem(HTTPStatus(status).phrase, status, words, kind))


def _of_faults(status: int, faults: Sequence[Fault]) -> Response:
    detail = "; ".join(f"{each.field}: {each.detail}" for each in faults)
    field = faults[0].field if len(faults) == 1 else None
    return _response(Problem(HTTPStatus(status).phrase, status, detail, field=field, errors=faults))


def _response(problem: Problem, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.encode(problem), problem.status, headers, MEDIA_TYPE)


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _faults(found: Sequence[Mapping[str, Any]]) -> list[Fault]:
    """Returns the fields of a malformed request, each once, with what is wrong there."""
    faults: dict[str, str] = {}
    for each in found:
        part, *within = each["loc"]  # such as the body, or the query
        # Where a field takes one of several types, each has its own entry, named after it.
        names = takewhile(lambda name: not _NAME_OF_A_TYPE.match(str(name)), within or [part])
        words = _WORDS.get(each["type"], "{msg}").format(msg=each["msg"], **each.get("ctx", {}))
        words = words.removeprefix("Value error, ")
        faults.setdefault(" > ".join(map(str, names))[:200], words[:1].lower() + words[1:])
    return [Fault(*map(_encodable, each)) for each in islice(faults.items(), MAX_ERRORS_TOLD)]


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(BiorigError)
    async def refused(request: Request, error: BiorigError) -> Response:
        caller = request.state.caller
        request.state.may_have_acted = isinstance(error, ChangeTimedOut)
        if not isinstance(error, BadInput) and not (caller and caller.may(Right.TEST)):
            logging.getLogger("biorig").warning("%s", error)  # it may name a path, or a person
            return problem(503, "the server cannot do that now; its log says why")
        return of_error(error, request.app.state.server.hide)

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        # The values are left out, since they may be secrets or a whole crew table.
        return _of_faults(422, _faults(error.errors()))

    @app.exception_handler(HTTPException)
    async def unroutable(request: Request, error: HTTPException) -> Response:
        return problem(error.status_code, str(error.detail), **error.headers or {})

    @app.exception_handler(Exception)
    async def fault(request: Request, error: Exception) -> Response:
        return problem(500, "a fault in biorig; the server's log has the details")
