"""Signing in, and the admin's tokens."""

import re
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from harness.api import access
from harness.api.bodies import NewToken
from harness.api.routing import TheLab
from harness.console.rendering import render
from harness.console.routing import needs
from harness.lab.server.access import Access, Right

router = APIRouter()

_OWN_PAGE = re.compile(r"/(?!/)[\w%/?=&.+~-]*")


@router.get("/sign-in")
async def sign_in(request: Request, then: Annotated[str, Query(alias="next")] = "/") -> Response:
    return await render(request, "sign_in.html", then=then if _OWN_PAGE.fullmatch(then) else "/")


@router.get("/tokens", dependencies=needs(Right.ADMINISTER))
async def tokens(request: Request, lab: TheLab) -> Response:
    return await render(request, "tokens.html", tokens=await access.list_tokens(lab), roles=Access)


@router.post("/tokens", dependencies=needs(Right.ADMINISTER))
async def new_token(request: Request, lab: TheLab, body: NewToken) -> Response:
    secret = await access.create_token(lab, body)
    return await render(request, "parts/token.html", secret=secret, name=body.name)
