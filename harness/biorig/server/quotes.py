"""Quotes on a server, whose benches must not wait for one."""

from asyncio import to_thread
from dataclasses import replace

from biorig.errors import concerning
from biorig.files.tables import read_crew
from biorig.lab.read.pace import pace
from biorig.lab.read.quotes import design_of
from biorig.method.quote.design import Design, flawless_attempts
from biorig.method.quote.quote import Assumptions, Quote, quote
from biorig.method.vocabulary import Level
from biorig.server import profiles
from biorig.server.server import Server
from biorig.server.uploads import uploaded

LIGHT = 2_000  # ATTEMPTs and SUBJECTs, which take a moment if there is no chance to work out


def design(
    server: Server, profile: str | bytes, level: Level | None, bench: str | None, crew: bytes | None
) -> Design:
    """Returns the design of a profile's key or file, with whatever else is known yet."""
    key = profile if isinstance(profile, str) else ""
    file = profile if isinstance(profile, bytes) else profiles.file_of(server.store, key)
    parsed, rows = profiles.parsed(file), []
    with concerning("bench"):
        traits = server.config.wire(bench).traits if bench else None
    if crew:
        with uploaded("crew", crew) as table:
            rows = read_crew(table)
    return design_of(parsed, level, rows, traits, key)


async def worked_out(
    server: Server, design: Design, assumptions: Assumptions, times_from: str | None
) -> Quote:
    """Returns a quote, from a worker unless it is too light to be worth starting one."""
    if times_from:
        with concerning("times_from"):
            measured = await server.workers.run_on(pace, await server.find(times_from))
        assumptions = replace(assumptions, pace=measured)
    is_light = (
        flawless_attempts(design.profile) + len(design.crew) <= LIGHT and not assumptions.true
    )
    return await (to_thread if is_light else server.workers.run)(quote, design, assumptions)
