"""Puts a report and its letter together from their sections, in the terms of their standard."""

from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import chain
from typing import Any, TypeVar

from biorig.files.lab_file import LabFile
from biorig.method.profile.profile import Profile
from biorig.report import blocks, terms
from biorig.report.blocks import Cell, Document, Letter
from biorig.report.data.model import Report
from biorig.report.sections import (
    attacks,
    exploration,
    front,
    fusion,
    letter,
    mobile,
    others,
    pad_results,
    performance,
    pictures,
    record,
    required_items,
    rules,
    scope,
    test_results,
    uncertainty,
    verdict,
)
from biorig.report.standards import CEN

LOGO = "logo"

_Document = TypeVar("_Document", bound=Document)


def compose(report: Report, images: Collection[str], notes: Mapping[int, str]) -> Document:
    """Lays a report out. `images` names the images at hand; `notes` are by their event's seq."""
    profile, lab = Profile.model_validate(report.profile), _lab(report)
    body = [
        *scope.overview(report, lab),
        *pad_results.section(report),
        *scope.toe_and_bench(report),
        *mobile.mobile(report),
        *pictures.of_toe_and_bench(report),
        *rules.method(report, profile),
        *scope.crew(report),
        *test_results.results(report, profile, images),
        *attacks.attacks(report, profile),
        *exploration.section(report, notes),
        *fusion.section(report.rates.fusion),
        *performance.scores(report, images),
        *performance.times(report),
        *performance.operators(report),
        *uncertainty.section(report.rates),
        *record.deviations(report, notes),
        *others.related(report),
        *pictures.of_attempts(report),
    ]
    closing = list(record.assurance(report, lab, notes))
    closing += record.statements(report, [*body, *closing])
    index = required_items.HEADING
    items = list(required_items.find(report, blocks.numbered([*body, index, *closing])))
    lacking = [item.what for item in items if not item.where]
    document = Document(
        **_letterhead(report, images),
        title=(lab and lab.title) or report.scheme.lead.title,
        front=list(front.front(report, notes, lacking)),
        body=list(blocks.numbered([*body, *required_items.index(items), *closing])),
    )
    return _in_its_terms(document, report, notes.values())


def compose_letter(report: Report, images: Collection[str]) -> Letter:
    """Lays out the letter that goes with a report."""
    job, signer = report.job, report.status.authorised_by
    signed = Cell("Not authorised. This is a draft.", tone="open")
    if signer:
        signed = Cell(signer.name, "Evaluator, for the laboratory", strong=True)
    references = {"Date": f"{report.made_at:%Y-%m-%d}", "Report": report.id, "Order": job.order}
    document = Letter(
        **_letterhead(report, images, letter.brief),
        title="Letter of results",
        front=list(
            blocks.numbered(
                letter.letter(report, Profile.model_validate(report.profile), _lab(report))
            )
        ),
        body=[],
        to=Cell(letter.brief(job.customer), letter.brief(job.address), strong=True),
        references=[(name, letter.brief(text)) for name, text in references.items() if text],
        signed=signed,
    )
    return _in_its_terms(document, report)


def _lab(report: Report) -> LabFile | None:
    return LabFile.model_validate(report.lab) if report.lab else None


def _letterhead(
    report: Report, images: Collection[str], abridge: Callable[[str], str] = str
) -> dict[str, Any]:
    """Returns the fields that head both documents."""
    lab = _lab(report)
    return {
        "id": report.id,
        "toe": report.status.toe,
        "subtitle": " · ".join(filter(None, [report.scheme.standards[0], scope.level(report)])),
        "lab": lab.name if lab else "",
        "address": abridge(lab.address) if lab else "",
        "logo": LOGO if LOGO in images else None,
        "marks": list(verdict.marks(report)),
    }


def _in_its_terms(document: _Document, report: Report, notes: Iterable[str] = ()) -> _Document:
    staff = [entry.by for entry in report.log], report.attackers, report.status.authorised_by
    named = report.id, report.toe, report.identity, report.bench, report.others, report.artefacts
    recorded = report.errors, report.voids, report.measurements, mobile.texts_of_others(report)
    written = report.profile, report.illustrations, report.job, report.lab, list(notes)
    groups = [g.group for test in report.rates.tests for each in test.groups for g in each.groups]
    species = [rate.setting for test in report.rates.tests for rate in test.rates]
    texts = staff, named, groups, species, recorded, *written
    theirs = chain.from_iterable(map(blocks.texts_in, texts))
    lead = report.scheme.lead
    glossaries = lead.glossaries
    if report.detects_only:
        own = terms.DETECTION if report.repeats_attempts else terms.DETECTION_IN_ONE_TRY
        glossaries = terms.CONSTANTS, own
    return blocks.reworded(document, terms.rewording(glossaries, lead is CEN, theirs))
