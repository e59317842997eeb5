"""Renders templates, and cuts long lists into pages. All that a template prints is escaped."""

import unicodedata
from asyncio import to_thread
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from math import ceil
from typing import Any, Generic, TypeVar
from urllib.parse import quote, urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from biorig.method.profile.kinds import KINDS
from biorig.method.verdict import grounds, provenance
from biorig.method.vocabulary import Cause, hours_in_words
from biorig.report import formatting, interval_column
from biorig.report.data.rate_summary import key_metrics, leading
from biorig.report.sections import uncertainty
from biorig.server.auth import Right

T = TypeVar("T")

PAGE_SIZE = 50


def segment(text: str) -> str:
    """Returns an id as one segment of a path, though it may hold a slash."""
    return quote(text, safe="")


def query(**parameters: object) -> str:
    return "?" + urlencode({name: value for name, value in parameters.items() if value})


def time_left(seconds: float) -> str:
    hours, minutes = divmod(max(ceil(seconds / 60), 1), 60)
    return f"about {hours:,} h {minutes} min left" if hours else f"about {minutes} min left"


_templates = Environment(
    loader=PackageLoader("biorig.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals.update(
    Right=Right,
    Cause=Cause,
    KINDS=KINDS,
    key_metrics=key_metrics,
    leading=leading,
    grounds=grounds,
    provenance=provenance,
    wording=formatting,
    interval_column=interval_column,
    uncertainty=uncertainty,
    query=query,
)
_templates.filters.update(
    segment=segment,
    time_left=time_left,
    hours=hours_in_words,
    number="{:,}".format,
    percent=formatting.percent,
    in_percent=lambda share: f"{Decimal(repr(share)).scaleb(2).normalize():f}",  # with every digit
    minute=formatting.minute,
    sentence=formatting.sentence,
    counted=formatting.counted,
    spaced=lambda name: name.replace("_", " "),
)


async def render(
    request: Request, template: str, /, status_code: int = 200, **context: Any
) -> HTMLResponse:
    """Renders a template on a thread, since the event loop also serves the benches."""
    user, hide = getattr(request.state, "caller", None), request.app.state.server.hide
    context |= {"user": user, "request": request, "hide": hide}
    text = await to_thread(lambda: _templates.get_template(template).render(context))
    return HTMLResponse(text, status_code)


@dataclass(frozen=True)
class Paged(Generic[T]):
    rows: Sequence[T]
    number: int  # from 1
    last: int
    total: int


def paged(rows: Sequence[T], number: int, size: int = PAGE_SIZE) -> Paged[T]:
    """Returns one page. A number beyond the end gives the last, since the list may have shrunk."""
    last = max(ceil(len(rows) / size), 1)
    number = min(max(number, 1), last)
    return Paged(rows[(number - 1) * size : number * size], number, last, len(rows))


def is_found(wanted: str, *texts: str) -> bool:
    wanted = unicodedata.normalize("NFC", wanted).strip().casefold()
    return any(wanted in text.casefold() for text in texts)
