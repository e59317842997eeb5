"""A browser that opens a page is told of an error in a page, and not in problem+json."""

from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import FastAPI, Request, Response
from msgspec import json

from biorig.api.problems import MEDIA_TYPE, Problem
from biorig.console.rendering import render

Handler = Callable[[Request, Exception], Awaitable[Response]]


def show_errors_as_pages(app: FastAPI) -> None:
    handlers: dict[Any, Any] = app.exception_handlers
    handlers.update({kind: _as_a_page(handler) for kind, handler in handlers.items()})


def _as_a_page(handler: Handler) -> Handler:
    async def handle(request: Request, error: Exception) -> Response:
        response = await handler(request, error)
        status, wants_page = response.status_code, "text/html" in request.headers.get("accept", "")
        if status < 400 or not wants_page or response.media_type != MEDIA_TYPE:
            return response
        problem = json.decode(response.body, type=Problem)
        return await render(request, "problem.html", status_code=status, problem=problem)

    return handle
