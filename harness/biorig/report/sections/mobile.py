"""The items that a report adds for a mobile TOE (5.3), each with its source."""

from collections.abc import Iterator

from biorig.files.mobile import TITLES
from biorig.report.blocks import Block, Cell, Column, Content, Heading, table
from biorig.report.data.mobile import MobileItem
from biorig.report.data.model import Report

NOT_RECORDED = "not recorded"


def mobile(report: Report) -> Iterator[Block]:
    if not report.mobile:
        return
    yield Heading("The mobile device (clause 5.3)", 3)
    yield from table(
        Column("Item", 20),
        Column("Value", 62),
        Column("Source", 18),
        rows=(row for key, item in report.mobile.items.items() for row in _rows(TITLES[key], item)),
        caption="Listing these items is no claim of conformance to ISO/IEC TS 19795-9.",
    )


def differences(report: Report) -> Iterator[Cell]:
    """Yields a line for page one, if the laboratory's word and the phone's differ."""
    items = report.mobile.items.items() if report.mobile else ()
    if differing := [TITLES[key].lower() for key, item in items if item.differs]:
        told = ", ".join(differing)
        yield Cell(f"The laboratory's record and the phone differ on: {told}.", strong=True)


def texts_of_others(report: Report) -> list[str]:
    """Returns the words of the laboratory and the phone, which are printed as they are."""
    items = report.mobile.items.values() if report.mobile else ()
    return [text for item in items for text in (item.lab, *item.phone)]


def _rows(title: str, item: MobileItem) -> Iterator[list[Content]]:
    """Yields a row for each source. Only the first has the title."""
    lab = Cell(item.lab)
    if item.differs:
        lab = Cell(item.lab, "This differs from what the phone reported.", "open", strong=True)
    sources = [
        *((Cell(text), "the phone") for text in item.phone),
        *[(lab, "the laboratory")] * bool(item.lab),
        *[(Cell("\n".join(item.observed)), "observed")] * bool(item.observed),
    ]
    for number, (value, source) in enumerate(sources or [(Cell(NOT_RECORDED, tone="quiet"), "")]):
        yield ["" if number else title, value, source]
