"""Signing in and out, and tokens."""

from asyncio import to_thread
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import Field

from biorig.api.bodies import Body, Name
from biorig.api.middleware import set_session
from biorig.api.route import Routes, TheServer, Who, segment
from biorig.lab.tokens import Tokens
from biorig.server import auth, roles
from biorig.server.auth import Caller, Right
from biorig.store.tokens import Access, TokenInfo

routes = Routes("access")
links = APIRouter(include_in_schema=False)

TokenId = Annotated[str, Field(pattern="^[0-9a-f]{1,64}$", description="As the list gives it.")]


class NewToken(Body):
    name: Name
    role: Access


class OneToken(Body):
    id: TokenId
    seen: Annotated[Access | None, Field(description="Its role as seen. Another is refused.")] = (
        None
    )


class Revocation(OneToken):
    successor: Annotated[
        TokenId | None,
        Field(description="Another of the caller's tokens, with which their browser goes on."),
    ] = None


class NewRole(OneToken):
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
        raise HTTPException(
            401, "that token is mistyped, or was revoked; an admin can make you another"
        )
    set_session(request, response := Response(status_code=204), caller)
    return response


@links.get("/sign-in/{code}")
async def follow_link(server: TheServer, request: Request, code: str) -> Response:
    """Signs a browser in. One that is signed in already is asked first, by the console."""
    if not (caller := request.state.caller):
        caller = await _follow(server, code)
        set_session(request, response := RedirectResponse(_first_page(caller), 303), caller)
        return response
    if await to_thread(auth.token_of_link, server.store, code) == caller.token:
        return RedirectResponse(_first_page(caller), 303)
    return RedirectResponse(f"/switch?{urlencode({'link': code})}", 303)


@links.post("/sign-in/{code}")
async def switch_by_link(server: TheServer, request: Request, code: str) -> Response:
    """Signs a browser in, in place of whoever it was."""
    set_session(request, response := Response(status_code=204), await _follow(server, code, 409))
    if request.state.caller:
        await to_thread(auth.end, server.store, request.state.caller)
    return response


async def _follow(server: TheServer, code: str, refusal: int = 401) -> Caller:
    if caller := await to_thread(auth.follow, server.store, code):
        return caller
    raise HTTPException(refusal, "that link was used or has expired; sign in with your token")


def _first_page(caller: Caller) -> str:
    return "/" if caller.token and caller.token.has_secret else "/welcome"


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


@routes("POST /tokens/role", Right.ADMINISTER, 204)
async def change_role(server: TheServer, body: NewRole) -> Response:
    """Of one token, from its next request on. The last admin's is refused."""
    await to_thread(roles.change, server.store, body.id, body.role, body.seen)
    return Response(status_code=204)


@routes("POST /tokens/revoke", Right.ADMINISTER, 204)
async def revoke_token(
    server: TheServer, request: Request, caller: Who, body: Revocation
) -> Response:
    """One token, with its browsers' sessions. The last admin's is refused."""
    await to_thread(roles.revoke, server.store, caller, body.id, body.seen, body.successor)
    response = Response(status_code=204)
    if body.successor:
        set_session(request, response, await to_thread(auth.carry_on, server.store, body.successor))
    return response


@routes("DELETE /tokens/{name}", Right.ADMINISTER, 204)
async def revoke_tokens(server: TheServer, name: str) -> Response:
    """All of that name's, with their browsers' sessions. The last admin's are refused."""
    await to_thread(roles.revoke_all, server.store, segment(name))
    return Response(status_code=204)
