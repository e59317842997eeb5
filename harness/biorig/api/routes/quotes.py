"""Quotes: what an evaluation will take, and the chance that a product passes it."""

from asyncio import to_thread
from dataclasses import replace
from typing import Annotated

from pydantic import Field, StrictFloat

from biorig.api.bodies import Body, Key, Name, Order, Upload
from biorig.api.route import Routes, Stored, TheServer
from biorig.errors import concerning
from biorig.lab.read.quotes import design_of_stored
from biorig.method.quote.quote import Assumptions, Quote
from biorig.method.quote.true_rates import People
from biorig.method.vocabulary import Level
from biorig.server import quotes
from biorig.server.auth import Right

routes = Routes("quotes")

Figures = Annotated[dict[Name, StrictFloat | Name], Field(max_length=1_000, default_factory=dict)]


class Assumed(Body):
    true: Annotated[
        Figures,
        Field(
            description='By metric, such as `{"frr": 0.02}` or `"2%"`. '
            "One left out is 0, or the least that the others allow."
        ),
    ]
    times: Annotated[Figures, Field(description='Seconds by step, such as `{"attack": 15}`.')]
    times_from: Annotated[
        Name | None, Field(description="An earlier evaluation, whose times are taken.")
    ] = None
    correlation: StrictFloat = 0
    spread: StrictFloat = 0

    @property
    def assumptions(self) -> Assumptions:
        return Assumptions(self.true, self.times, People(self.correlation, self.spread))


class NewQuote(Assumed):
    profile: Annotated[Key | Upload, Field(description="A profile's key, or its TOML file.")]
    level: Level | None = None
    bench: Key | None = None
    crew: Upload | None = None
    order: Order = Field(default_factory=Order)


@routes("POST /quotes", Right.TEST)
async def quote_profile(server: TheServer, body: NewQuote) -> Quote:
    """As `biorig plan --json` gives it. Only the profile is needed, and nothing is stored."""
    profile = body.profile.data if isinstance(body.profile, Upload) else body.profile
    given = profile, body.level, body.bench, body.crew.data if body.crew else None
    with concerning("profile"):
        design = await to_thread(quotes.design, server, *given)
    design = replace(design, nesting=body.order.nesting, overlap_phases=body.order.overlap_phases)
    return await quotes.worked_out(server, design, body.assumptions, body.times_from)


@routes("POST /evaluations/{id}/quote", Right.TEST)
async def quote_evaluation(server: TheServer, stored: Stored, body: Assumed | None = None) -> Quote:
    """The whole of it, whatever has been done already. Nothing is stored."""
    design, body = await to_thread(design_of_stored, stored), body or Assumed.model_validate({})
    return await quotes.worked_out(server, design, body.assumptions, body.times_from)
