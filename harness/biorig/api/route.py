"""Declaring a route: who may call it, and what it gives.

Results are encoded by msgspec, as at the command line, so both give the same JSON.
"""

from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Annotated, Any, TypeVar, get_type_hints
from urllib.parse import unquote

from fastapi import APIRouter, Depends, HTTPException, Path, Request, Response
from msgspec import json

from biorig.api.middleware import PREFIX
from biorig.lab.core.stored import StoredEvaluation
from biorig.server.auth import Caller, Right
from biorig.server.server import Server

EndpointT = TypeVar("EndpointT", bound=Callable[..., Awaitable[Any]])

MAX_SEQ = 2**31 - 1


async def _server(request: Request) -> Server:
    server: Server = request.app.state.server
    return server


async def _caller(request: Request) -> Caller:
    caller: Caller | None = request.state.caller
    if not caller:
        raise HTTPException(401, "sign in first")
    return caller


TheServer = Annotated[Server, Depends(_server)]
Who = Annotated[Caller, Depends(_caller)]


def segment(text: str) -> str:
    """Returns a path's parameter with its slashes, which the middleware leaves escaped."""
    return unquote(text)


async def _evaluation(server: TheServer, id_: Annotated[str, Path(alias="id")]) -> StoredEvaluation:
    return await server.find(segment(id_))


Stored = Annotated[StoredEvaluation, Depends(_evaluation)]
Seq = Annotated[int, Path(ge=1, le=MAX_SEQ)]


def requires(right: Right) -> Any:
    """Returns the check of a right. It goes first, so that a refusal gives away no id."""

    async def check(caller: Who) -> None:
        caller.require(right)

    return Depends(check)


class Routes:
    def __init__(self, tag: str, prefix: str = "") -> None:
        self.router = APIRouter(prefix=PREFIX + prefix, tags=[tag])
        self.results: dict[str, Any] = {}  # by operation: a type, or the media types of a file

    def __call__(
        self, route: str, right: Right | None, status: int = 200, media: tuple[str, ...] = ()
    ) -> Callable[[EndpointT], EndpointT]:
        """Declares a route, such as "GET /benches". There is no default for who may call it."""
        method, _, path = route.partition(" ")

        def declare(endpoint: EndpointT) -> EndpointT:
            @wraps(endpoint)
            async def encoded(**arguments: Any) -> Response:
                result = await endpoint(**arguments)
                if isinstance(result, Response):
                    return result
                return Response(json.encode(result), status, media_type="application/json")

            self.results[endpoint.__name__] = media or get_type_hints(endpoint)["return"]
            self.router.add_api_route(
                path,
                encoded,
                methods=[method],
                status_code=status,
                operation_id=endpoint.__name__,
                response_model=None,
                dependencies=[requires(right)] if right else [],
                openapi_extra={"x-roles": list(right.value)} if right else {"security": []},
            )
            return endpoint

        return declare
