"""The application."""

from asyncio import to_thread
from collections import Counter
from dataclasses import dataclass
from functools import cache

from fastapi import FastAPI, HTTPException

from biorig.api.middleware.gate import Gate
from biorig.api.middleware.idempotency import Idempotency
from biorig.api.openapi import describe
from biorig.api.problems import handle_errors
from biorig.api.route import Routes, TheServer
from biorig.api.routes import (
    amendments,
    auth,
    catalogue,
    evaluations,
    events,
    reports,
    reviews,
    sittings,
)
from biorig.errors import CannotWork
from biorig.server.event_stream import Happening
from biorig.server.server import Server
from biorig.version import __version__

_routes = Routes("health")
_routes.router.prefix = ""

_GROUPS = (
    _routes,
    auth.routes,
    catalogue.routes,
    evaluations.routes,
    sittings.routes,
    amendments.routes,
    reviews.routes,
    events.routes,
    reports.routes,
)


@dataclass(frozen=True)
class Health:
    status: str


@_routes("GET /health", None)
async def get_health(server: TheServer) -> Health:
    """Whether the server answers, and reaches its store."""
    try:
        await to_thread(server.store.keys)
    except CannotWork:
        raise HTTPException(503, "the store cannot be reached") from None
    return Health("ok")


def create_app(server: Server) -> FastAPI:
    """The lab is served for as long as the application's lifespan lasts."""
    app = FastAPI(
        title="biorig",
        version=__version__,
        lifespan=lambda _: server.serving(),
        redirect_slashes=False,
        docs_url=None,  # these two load scripts from the internet
        redoc_url=None,
    )
    app.state.server = server
    app.state.streams = Counter()  # those that are open, by their caller's name
    app.add_middleware(Idempotency, server)
    app.add_middleware(Gate, server)
    handle_errors(app)
    app.include_router(auth.links)
    for group in _GROUPS:
        app.include_router(group.router)
    results = {name: result for group in _GROUPS for name, result in group.results.items()}
    app.openapi = cache(lambda: describe(app, results, [Happening]))  # type: ignore[method-assign]
    return app
