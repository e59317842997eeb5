"""Rates with intervals, plots and the baseline. A page is shown first, and then fetches them."""

from base64 import b64encode

from fastapi import Response

from biorig.console.figures import worked_out
from biorig.console.routing import EVALUATION, Framed, pages
from biorig.errors import NotFound
from biorig.lab.read import rates
from biorig.server.auth import Right

router = pages(Right.READ, EVALUATION + "/rates")


@router.get("")
async def rates_page(frame: Framed) -> Response:
    return await frame.render("rates.html")


@router.get("/headline")
async def headline(frame: Framed) -> Response:
    return await frame.render("rates_headline.html", rates=await worked_out(frame, rates.rates))


@router.get("/tests")
async def of_each_test(frame: Framed) -> Response:
    return await frame.render("rates_tests.html", rates=await worked_out(frame, rates.rates))


@router.get("/plots")
async def plots(frame: Framed) -> Response:
    drawn = await worked_out(frame, rates.plots)
    encoded = {title: b64encode(svg).decode() for title, svg in drawn.items()}
    return await frame.render("rates_plots.html", plots=encoded)


@router.get("/baseline")
async def baseline(frame: Framed) -> Response:
    if not frame.baseline:
        raise NotFound(f"{frame.id!r} names no baseline")
    compared = await worked_out(frame, rates.baseline, frame.baseline)
    earlier = await frame.server.status(frame.baseline, frame.caller)
    return await frame.render("rates_baseline.html", compared=compared, earlier=earlier)
