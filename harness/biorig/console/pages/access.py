"""Signing in, and tokens."""

import re
from asyncio import to_thread
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from biorig.api.route import TheServer, Who
from biorig.api.routes import auth
from biorig.api.routes.auth import NewToken
from biorig.console.rendering import render
from biorig.console.routing import needs
from biorig.server import roles
from biorig.server.auth import Right, token_of_link
from biorig.store.tokens import Access

router = APIRouter()

_OWN_PAGE = re.compile(r"/(?!/)[\w%/?=&.+~-]*")


@router.get("/sign-in")
async def sign_in(request: Request, then: Annotated[str, Query(alias="next")] = "/") -> Response:
    return await render(request, "sign_in.html", then=then if _OWN_PAGE.fullmatch(then) else "/")


@router.get("/switch", dependencies=needs(Right.SIGN_IN))
async def switch(request: Request, server: TheServer, link: str = "") -> Response:
    token = await to_thread(token_of_link, server.store, link)
    return await render(request, "switch.html", link=link, token=token)


@router.get("/welcome", dependencies=needs(Right.ADMINISTER))
async def welcome(request: Request) -> Response:
    return await render(request, "welcome.html")


@router.get("/sign-out", dependencies=needs(Right.ADMINISTER))
async def sign_out(request: Request) -> Response:
    return await render(request, "sign_out.html")


@router.get("/tokens", dependencies=needs(Right.ADMINISTER))
async def tokens(request: Request, server: TheServer, caller: Who) -> Response:
    listed = await auth.list_tokens(server)
    in_force = [token for token in listed if not token.revoked]
    return await render(
        request,
        "tokens.html",
        in_force=in_force,
        ended=[token for token in reversed(listed) if token.revoked],
        last_admin=[token for token in in_force if roles.leaves_no_admin(in_force, token)],
        successors=roles.successors(in_force, caller),
        roles=Access,
    )


@router.post("/tokens", dependencies=needs(Right.ADMINISTER))
async def new_token(request: Request, server: TheServer, body: NewToken) -> Response:
    secret = await auth.create_token(server, body)
    return await render(request, "parts/token.html", secret=secret, name=body.name)
