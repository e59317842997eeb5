"""Mounts the console's pages on the application."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from msgspec import json

from biorig.api.problems import MEDIA_TYPE, Problem
from biorig.console.pages import (
    access,
    artefacts,
    attempts,
    bench,
    changes,
    crew,
    exploration,
    imports,
    lab,
    points,
    profiles,
    quotes,
    rates,
    reports,
    results,
    review,
)
from biorig.console.rendering import render

Handler = Callable[[Request, Exception], Awaitable[Response]]


def show_errors_as_pages(app: FastAPI) -> None:
    """Makes an error come as a page, and not as problem+json, where a browser asks for one."""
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


_GROUPS = (
    access,
    lab,
    profiles,
    quotes,
    results,
    rates,
    artefacts,
    attempts,
    bench,
    crew,
    exploration,
    points,
    changes,
    reports,
    review,
    imports,
)
ROUTERS = [group.router for group in _GROUPS]


def mount(app: FastAPI) -> None:
    for router in ROUTERS:
        app.include_router(router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    show_errors_as_pages(app)
