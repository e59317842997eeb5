"""The FastAPI application, and its OpenAPI document."""

from asyncio import to_thread
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from fastapi import FastAPI, HTTPException, Response
from fastapi.openapi.utils import get_openapi
from msgspec import json

from biorig.api import problems
from biorig.api.idempotency import HEADER, MAX_KEY_LENGTH, Idempotency, takes_a_key
from biorig.api.middleware import AccessMiddleware
from biorig.api.problems import handle_errors
from biorig.api.route import Routes, TheServer
from biorig.api.routes import (
    amendments,
    artefacts,
    attempts,
    auth,
    catalogue,
    evaluations,
    events,
    exploration,
    illustrations,
    imports,
    jobs,
    mobile,
    quotes,
    reports,
    reviews,
    sittings,
)
from biorig.errors import CannotWork
from biorig.server.event_stream import Happening
from biorig.server.server import Server
from biorig.version import __version__

_KEY = {
    "name": HEADER,
    "in": "header",
    "description": "With it, a call that is sent again gets the first answer, and does not act.",
    "schema": {"type": "string", "maxLength": MAX_KEY_LENGTH},
}


def describe(app: FastAPI, results: Mapping[str, Any], also: list[Any]) -> dict[str, Any]:
    """Returns the OpenAPI document. `also` are types that no operation returns, such as events."""
    document = get_openapi(title=app.title, version=app.version, routes=app.routes)
    typed = {n: t for n, t in results.items() if not isinstance(t, tuple) and t is not Response}
    schemas, components = json.schema_components(
        [problems.Problem, *typed.values(), *also], ref_template="#/components/schemas/{name}"
    )
    by_operation = dict(zip(typed, schemas[1:], strict=False))
    failure = {"description": "A problem", "content": {problems.MEDIA_TYPE: {"schema": schemas[0]}}}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            name, responses = operation["operationId"], operation["responses"]
            responses.pop("422", None)
            success = next(iter(responses.values()))
            if name in typed:
                success["content"] = {"application/json": {"schema": by_operation[name]}}
            elif isinstance(results[name], tuple):
                success["content"] = {kind: {} for kind in results[name]}
            responses["4XX"] = responses["5XX"] = failure
            if takes_a_key(method.upper(), path):
                operation.setdefault("parameters", []).append(_KEY)
    requests = document["components"]["schemas"]
    del requests["HTTPValidationError"], requests["ValidationError"]
    document["components"] = {
        "schemas": requests | components,
        "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
    }
    return document | {"security": [{"token": []}]}


_routes = Routes("health")
_routes.router.prefix = ""

_GROUPS = (
    _routes,
    auth.routes,
    catalogue.routes,
    evaluations.routes,
    quotes.routes,
    imports.routes,
    attempts.routes,
    sittings.routes,
    amendments.routes,
    artefacts.routes,
    exploration.routes,
    reviews.routes,
    events.routes,
    jobs.routes,
    mobile.routes,
    illustrations.routes,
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
    """Returns the application. The server runs for as long as its lifespan lasts."""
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
    app.add_middleware(AccessMiddleware, server)
    handle_errors(app)
    app.include_router(auth.links)
    for group in _GROUPS:
        app.include_router(group.router)
    results = {name: result for group in _GROUPS for name, result in group.results.items()}
    app.openapi = cache(lambda: describe(app, results, [Happening]))  # type: ignore[method-assign]
    return app
