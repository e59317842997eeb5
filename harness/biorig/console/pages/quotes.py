"""The plan of a job: its work, its hours and its chance of a PASS."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from fastapi import Request, Response
from pydantic import ConfigDict

from biorig.api.route import Stored, TheServer
from biorig.api.routes import evaluations, quotes
from biorig.api.routes.quotes import Assumed, NewQuote
from biorig.console.rendering import render, segment
from biorig.console.routing import EVALUATION, Framed, pages
from biorig.errors import BadInput
from biorig.method.profile.kinds import only_detects
from biorig.method.quote import words
from biorig.method.quote.times import Step
from biorig.method.quote.true_rates import MEANINGS
from biorig.method.vocabulary import Metric, Presentation
from biorig.server.auth import Right
from biorig.server.server import Server

router = pages(Right.TEST)

_OF_MATCHERS = Metric.FRR, Metric.FAR, Metric.IAPAR, Metric.FTE, Metric.FTA
_OF_DETECTORS = Metric.APCER, Metric.BPCER, Metric.APNRR, Metric.BPNRR


class BesideAForm(NewQuote):
    """It comes with all the fields of a new evaluation."""

    model_config = ConfigDict(extra="ignore")


async def form(server: Server, presentations: Iterable[Presentation] = ()) -> dict[str, Any]:
    """Returns what the form of a quote offers, for a profile with TESTs of those kinds."""
    listed = await evaluations.list_evaluations(server)
    timed = [each for each in listed if each.trials_done and not (each.simulated or each.imported)]
    matches = not only_detects([*presentations])
    first = (*_OF_MATCHERS, *_OF_DETECTORS[:2]) if matches else _OF_DETECTORS
    return {
        "rates": MEANINGS,
        "first": first,
        "further": [each for each in MEANINGS if matches and each not in first],
        "matches": matches,
        "steps": [step for step in Step if matches or step is not Step.ENROLMENT],
        "timed": timed,
    }


@router.post("/quote")
async def of_profile(request: Request, server: TheServer, body: BesideAForm) -> Response:
    """The cautions are left to the check that it stands beside."""
    found = await quotes.quote_profile(server, body)
    return await render(request, "parts/quote.html", quote=found, words=words, cautions=())


@router.get(EVALUATION + "/plan")
async def plan(frame: Framed) -> Response:
    kinds = (test.presentation for test in frame.status.tests)
    return await frame.render("plan.html", quote_form=await form(frame.server, kinds))


@router.post(EVALUATION + "/plan")
async def of_evaluation(
    request: Request, server: TheServer, stored: Stored, body: Assumed
) -> Response:
    found = await quotes.quote_evaluation(server, stored, body)
    return await render(
        request, "parts/quote.html", quote=found, words=words, cautions=found.cautions
    )


@router.get(EVALUATION + "/plan/brief")
async def brief(request: Request, server: TheServer, stored: Stored) -> Response:
    """The totals, beside Start. An evaluation that is too large for a plan can start without."""
    found, here = None, EVALUATION.format(id=segment(stored.id))
    with suppress(BadInput):
        found = await quotes.quote_evaluation(server, stored)
    return await render(request, "parts/quote_brief.html", quote=found, words=words, here=here)
