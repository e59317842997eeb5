"""What the lab says of a mobile TOE."""

from asyncio import to_thread
from typing import Annotated

from pydantic import Field

from biorig.api.bodies import Reasoned
from biorig.api.route import Routes, Stored, TheServer, Who
from biorig.files.mobile import MOBILE, MobileTable
from biorig.lab.change.descriptions import SetMobile
from biorig.lab.core.descriptions import described
from biorig.server import commands
from biorig.server.auth import Right

routes = Routes("mobile", "/evaluations/{id}")


class WholeMobile(Reasoned):
    mobile: Annotated[MobileTable, Field(description="A key that is left out is cleared.")]


@routes("GET /mobile", Right.READ)
async def get_mobile(stored: Stored) -> dict[str, str]:
    """The keys of `mobile` that the lab has given. The report adds what the phone told."""
    return await to_thread(described, stored.new_journal(), MOBILE)


@routes("PUT /mobile", Right.EVALUATE)
async def set_mobile(
    server: TheServer, caller: Who, stored: Stored, body: WholeMobile
) -> list[str]:
    """Gives or corrects them, also once it has ended. Gives what was recorded, in words."""
    change = SetMobile(body.mobile.model_dump())
    return await commands.change(server, stored, change, body.why(caller))
