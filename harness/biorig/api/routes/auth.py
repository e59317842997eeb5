"""Signing in and out, and tokens."""

from asyncio import to_thread
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import Field

from biorig.api.bodies import (
    Body,
    Name,
)
from biorig.api.middleware import set_session
from biorig.api.route import Routes, TheServer, Who, segment
from biorig.lab.tokens import Tokens
from biorig.server import auth
from biorig.server.auth import Right
from biorig.store.tokens import Access, TokenInfo

routes = Routes("access")
links = APIRouter(include_in_schema=False)


class NewToken(Body):
    name: Name
    role: Access


class Credentials(Body):
    token: Annotated[str, Field(min_length=1, max_length=200, repr=False)]


@dataclass(frozen=True)
class Identity:
    name: str
    role: Access


@dataclass(frozen=True)
class Secret:
    token: str  # shown this once
    link: str  # a path that signs one browser in with it


@routes("POST /session", None, 204)
async def sign_in(server: TheServer, request: Request, body: Credentials) -> Response:
    """Gives a browser a cookie that stands for the token, for 12 hours."""
    if not (caller := await to_thread(auth.sign_in, server.store, body.token.strip())):
        raise HTTPException(401, "that token is not valid; ask an admin for one")
    set_session(request, response := Response(status_code=204), caller)
    return response


@links.get("/sign-in/{code}")
async def follow_link(server: TheServer, request: Request, code: str) -> Response:
    caller = await to_thread(auth.follow, server.store, code)
    if not (caller or request.state.caller):
        raise HTTPException(401, "that link was used or has expired; `biorig token link` makes one")
    response = RedirectResponse("/", 303)
    if caller:
        set_session(request, response, caller)
    return response


@routes("GET /session", Right.SIGN_IN)
async def get_identity(caller: Who) -> Identity:
    return Identity(caller.name, caller.role)


@routes("DELETE /session", Right.SIGN_IN, 204)
async def sign_out(server: TheServer, request: Request, caller: Who) -> Response:
    await to_thread(auth.end, server.store, caller)
    set_session(request, response := Response(status_code=204), None)
    return response


@routes("GET /tokens", Right.ADMINISTER)
async def list_tokens(server: TheServer) -> list[TokenInfo]:
    return await to_thread(Tokens(server.store).all)


@routes("POST /tokens", Right.ADMINISTER, 201)
async def create_token(server: TheServer, body: NewToken) -> Secret:
    token = await to_thread(Tokens(server.store).create, body.name, body.role)
    return Secret(token, await to_thread(Tokens(server.store).link, body.name))


@routes("DELETE /tokens/{name}", Right.ADMINISTER, 204)
async def revoke_tokens(server: TheServer, name: str) -> Response:
    """All of that name's, with their browsers' sessions."""
    await to_thread(Tokens(server.store).revoke, segment(name))
    return Response(status_code=204)
