"""The items that each standard asks a report to give, and where this one gives them."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, NamedTuple

from biorig.files.mobile import TITLES
from biorig.method.profile.kinds import KINDS
from biorig.method.profile.pad_level import PadLevel
from biorig.method.profile.technology_test import species_key
from biorig.method.status import DetectionStatus
from biorig.method.vocabulary import Metric
from biorig.report.blocks import Block, Cell, Column, Heading, table
from biorig.report.data.model import Report
from biorig.report.sections import attacks, fusion, pad_results, record, rules, scope, test_results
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


def _corpora(report: Report) -> list[DetectionStatus]:
    stored = (test.technology for test in report.status.tests if test.technology)
    return [each.detection for each in stored if each.detection]


def _describes_species(report: Report) -> bool:
    made = {species_key(each.name): each.made for each in report.illustrations.species}
    stored = (species_key(e.species or "") for files in _corpora(report) for e in files.species)
    return all(made.get(name) for name in (*made, *stored))


def _attack_settings(report: Report) -> list[dict[str, Any]]:
    """Returns the SETTINGs of the attacks at a bench, as the profile has them."""
    run = {(each.test, each.setting) for each in report.controls}
    tests = report.profile["test"]
    return [each for test in tests for each in test["settings"] if (test["id"], each["id"]) in run]


def _says_how_shown(report: Report) -> bool | None:
    settings, corpora = _attack_settings(report), _corpora(report)
    if not (report.pad and (settings or corpora)):
        return None
    return not corpora and all(each.get("instructions") for each in settings)


def _rates_species(report: Report) -> bool | None:
    are_rated = all("attack_potential" in each for each in _attack_settings(report))
    return are_rated and not _corpora(report) if report.pad else None


def _has_register(report: Report) -> bool:
    return bool(report.artefacts)


def _counts_instruments(report: Report) -> bool:
    at_a_bench = _has_register(report) or not _attack_settings(report)
    return at_a_bench and all(files.attacks.instruments for files in _corpora(report))


def _counts_people(report: Report) -> bool:
    return all(files.attacks.subjects and files.bona_fide.subjects for files in _corpora(report))


def _measures(*names: str, at: Collection[PadLevel]) -> Callable[[Report], bool | None]:
    """Returns a test that those rates were all measured, which applies at those levels."""

    def is_given(report: Report) -> bool | None:
        if not (report.pad and report.pad.level in at):
            return None
        return all(pad_results.gives(report.rates, name) for name in names)

    return is_given


def _if(
    applies: Callable[[Report], bool], is_given: Callable[[Report], bool | None]
) -> Callable[[Report], bool | None]:
    return lambda report: is_given(report) if applies(report) else None


def _has_attack(by_another: bool) -> Callable[[Report], bool]:
    """Returns a test for an attack on a reference: an impostor's, or else a concealer's."""

    def has(report: Report) -> bool:
        kinds = (KINDS[test.presentation] for test in report.status.tests if test.settings)
        return any(
            k.is_attack and k.needs_reference and k.takes_attacker is by_another for k in kinds
        )

    return has


_CAPTURE, _FULL = [PadLevel.DATA_CAPTURE], [PadLevel.FULL_SYSTEM]
_DETECTING = [PadLevel.PAD_SUBSYSTEM, *_CAPTURE]
_AT_THE_LEVEL: dict[str, Callable[[Report], bool | None]] = {
    "the APCER of each species": _measures(Metric.APCER, at=_DETECTING),
    "the BPCER": _measures(Metric.BPCER, at=_DETECTING),
    "the IAPAR and RIAPAR of each species": _if(
        _has_attack(by_another=True), _measures(Metric.IAPAR, Metric.RIAPAR, at=_FULL)
    ),
    "the CAPRR of each species": _if(_has_attack(by_another=False), _measures("caprr", at=_FULL)),
    "the bona fide error rates": _measures(Metric.FRR, Metric.FNMR, at=_FULL),
    "the APNRR of each species, and the BPNRR": _measures(
        Metric.APNRR, Metric.BPNRR, at=[*PadLevel]
    ),
    "the APAR of each species, and the FTA": _measures("apar", Metric.FTA, at=_CAPTURE),
    "the FTE": _if(lambda report: report.traits.enrols, _measures(Metric.FTE, at=_CAPTURE)),
    "the mean durations": lambda report: bool(report.pad and report.pad.durations),
}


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
    *(Item(what, pad_results.TITLE, (PAD,), is_given) for what, is_given in _AT_THE_LEVEL.items()),
    Item("the level tested, and the TOE's outputs", attacks.TITLE, (PAD,)),
    Item("impostor or concealer", attacks.TITLE, (PAD,), lambda r: not _corpora(r)),
    Item("the numbers of species and presentations, and their order", attacks.TITLE, (PAD,)),
    Item("the numbers of sources and SUBJECTs", attacks.TITLE, (PAD,), _counts_people),
    Item("the number of ARTEFACTs", attacks.TITLE, (PAD,), _counts_instruments),
    Item("the IAPAR of each species", attacks.TITLE, (ANDROID,), lambda r: not r.pad or None),
    Item("the result of each species", attacks.TITLE, (FIDO, PAD), lambda r: not r.pad or None),
    Item("how each species was made", attacks.TITLE, (PAD,), _describes_species),
    Item("how each species was shown", test_results.TITLE, (PAD,), _says_how_shown),
    Item("the attack potential of each species", attacks.TITLE, (PAD,), _rates_species),
    Item("a register of the ARTEFACTs", attacks.TITLE, (COMMON_CRITERIA,), _has_register),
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
    followed = [*report.scheme.followed, *[PAD] * bool(report.pad), MOBILES, LABORATORIES]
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
