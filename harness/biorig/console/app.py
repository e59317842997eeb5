"""Putting the console on the application."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from biorig.console.errors import show_errors_as_pages
from biorig.console.pages import (
    access,
    attempts,
    bench,
    changes,
    overview,
    rates,
    reports,
    results,
    review,
    starting,
)

PAGES = (access, overview, starting, results, rates, attempts, bench, changes, reports, review)


def mount(app: FastAPI) -> None:
    for module in PAGES:
        app.include_router(module.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    show_errors_as_pages(app)
