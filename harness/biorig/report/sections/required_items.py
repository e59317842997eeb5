"""The items that each standard asks a report to give, and where this one gives them."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from biorig.files.mobile import TITLES
from biorig.report.blocks import Block, Cell, Column, Heading, table
from biorig.report.data.model import Report
from biorig.report.sections import attacks, fusion, record, rules, scope, test_results
from biorig.report.standards import (
    ANDROID,
    CEN,
    COMMON_CRITERIA,
    FIDO,
    LABORATORIES,
    MOBILES,
    PAD,
    PERFORMANCE,
    Standard,
)

HEADING = Heading("Index of required items")
PAGE_ONE = "page 1"


class Item(NamedTuple):
    """One item. It applies if its section is there, unless `is_given` returns None."""

    what: str
    section: str  # its title
    asked_by: tuple[Standard, ...]
    is_given: Callable[[Report], bool | None] = lambda _: True


class Found(NamedTuple):
    """An item that applies to a report."""

    what: str
    asked_by: Standard
    where: str | None  # None if it is not recorded


def _justifies(kind: str) -> Callable[[Report], bool | None]:
    """Returns a test that the reason of each such change is printed."""

    def is_given(report: Report) -> bool | None:
        changes = [entry for entry in report.log if entry.kind == kind]
        # A reason of rules 1 is no note, and is always printed.
        printed = (entry.seq in report.notes or not entry.cause for entry in changes)
        return all(printed) if changes else None

    return is_given


def _has_make_up(report: Report) -> bool:
    by_group = (each.groups for test in report.rates.tests for each in test.groups)
    return any(share.at_least is not None and share.people for share in report.crew.make_up) or any(
        by_group
    )


def _is_missing(key: str) -> Callable[[Report], bool | None]:
    """Returns a test by which an item of a mobile TOE is listed only if no source gives it."""
    return lambda report: False if report.mobile and key in report.mobile.missing else None


def _describes_species(report: Report) -> bool:
    return all(species.made for species in report.illustrations.species)


_ITEMS = (
    Item("the laboratory", PAGE_ONE, (LABORATORIES,), lambda r: bool(r.lab)),
    Item("the customer", PAGE_ONE, (LABORATORIES,), lambda r: bool(r.job.customer)),
    Item("the dates of testing", PAGE_ONE, (LABORATORIES,), lambda r: bool(r.first_result)),
    Item("the TOE and its configuration", scope.TOE, (LABORATORIES,)),
    Item("when the TOE was received", scope.TOE, (LABORATORIES,), lambda r: bool(r.job.received)),
    Item("the place of testing", scope.TOE, (LABORATORIES,), lambda r: bool(r.job.place)),
    Item("the mobile device and its use", scope.TOE, (MOBILES,), lambda r: bool(r.mobile) or None),
    *(
        Item(f"the mobile device's {title.lower()}", scope.TOE, (MOBILES,), _is_missing(key))
        for key, title in TITLES.items()
    ),
    Item("the method, and the rule behind each verdict", rules.TITLE, (LABORATORIES,)),
    Item("the size of the crew", scope.CREW, (FIDO, PERFORMANCE)),
    Item("the make-up of the crew", scope.CREW, (FIDO, PERFORMANCE), _has_make_up),
    Item(
        "the TRIALs of each SUBJECT, and their limit of ATTEMPTs",
        test_results.TITLE,
        (PERFORMANCE,),
    ),
    Item("each rate with its counts and uncertainty", test_results.TITLE, (LABORATORIES,)),
    Item("the level tested, the kind of attack and the outputs", attacks.TITLE, (PAD,)),
    Item(
        "the numbers of species, sources and presentations, and their order", attacks.TITLE, (PAD,)
    ),
    Item("the IAPAR of each species", attacks.TITLE, (ANDROID,)),
    Item("the result of each species", attacks.TITLE, (FIDO, PAD)),
    Item("how each species was made", attacks.TITLE, (PAD,), _describes_species),
    Item(
        "a register of the ARTEFACTs",
        attacks.TITLE,
        (COMMON_CRITERIA, PAD),
        lambda r: bool(r.artefacts),
    ),
    Item("the ATTACKERs' experience", attacks.TITLE, (PAD,), lambda r: bool(r.job.experience)),
    Item("the fusion, and each subsystem's results", fusion.TITLE, (PERFORMANCE,)),
    Item("deviations from the plan", record.DEVIATIONS, (LABORATORIES,)),
    Item("why TRIALs were added", record.DEVIATIONS, (CEN,), _justifies("topped_up")),
    Item("why the order was changed", record.DEVIATIONS, (CEN,), _justifies("reordered")),
    Item("who authorised the report", record.ASSURANCE, (LABORATORIES,)),
)


def find(report: Report, body: Iterable[Block]) -> Iterator[Found]:
    """Yields the items that apply to a report with that body, whose headings are numbered."""
    headings = (each for each in body if isinstance(each, Heading) and each.level == 1)
    places = {each.text: f"section {each.number}" for each in headings} | {PAGE_ONE: PAGE_ONE}
    followed = [*report.scheme.followed, MOBILES, LABORATORIES]
    for item in _ITEMS:
        asked_by = next((each for each in followed if each in item.asked_by), None)
        if asked_by and item.section in places and (is_given := item.is_given(report)) is not None:
            yield Found(item.what, asked_by, places[item.section] if is_given else None)


def index(found: Iterable[Found]) -> Iterator[Block]:
    yield HEADING
    yield from table(
        Column("Item", 62),
        Column("Asked for by", 22),
        Column("Given in", 16),
        rows=(
            [what[0].upper() + what[1:], by.brief, where or Cell("not recorded", tone="open")]
            for what, by, where in found
        ),
        caption="This index is the laboratory's own.",
    )
