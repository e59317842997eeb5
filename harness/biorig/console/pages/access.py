"""Signing in, and tokens."""

import re
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from biorig.api.route import TheServer
from biorig.api.routes import auth
from biorig.api.routes.auth import NewToken
from biorig.console.rendering import render
from biorig.console.routing import needs
from biorig.server.auth import Right
from biorig.store.tokens import Access

router = APIRouter()

_OWN_PAGE = re.compile(r"/(?!/)[\w%/?=&.+~-]*")


@router.get("/sign-in")
async def sign_in(request: Request, then: Annotated[str, Query(alias="next")] = "/") -> Response:
    return await render(request, "sign_in.html", then=then if _OWN_PAGE.fullmatch(then) else "/")


@router.get("/tokens", dependencies=needs(Right.ADMINISTER))
async def tokens(request: Request, server: TheServer) -> Response:
    return await render(request, "tokens.html", tokens=await auth.list_tokens(server), roles=Access)


@router.post("/tokens", dependencies=needs(Right.ADMINISTER))
async def new_token(request: Request, server: TheServer, body: NewToken) -> Response:
    secret = await auth.create_token(server, body)
    return await render(request, "parts/token.html", secret=secret, name=body.name)
