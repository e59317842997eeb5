"""Puts a report's sections in order."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from biorig.files.lab_file import LabFile
from biorig.method.profile.profile import Profile
from biorig.report.blocks import Block, Document, Facts, Heading
from biorig.report.data.model import Report
from biorig.report.sections import (
    attacks,
    deviations,
    front,
    fusion,
    performance,
    record,
    scope,
    test_results,
)

LOGO = "logo"


def compose(report: Report, images: Collection[str], notes: Mapping[int, str]) -> Document:
    """Lays a report out. `images` names the images at hand; `notes` are by their event's seq."""
    profile, status = Profile.model_validate(report.profile), report.status
    lab = LabFile.model_validate(report.lab) if report.lab else None
    body = [
        *scope.overview(report, lab),
        *scope.toe_and_bench(report, lab),
        *scope.method(report, profile),
        *scope.crew(report),
        *test_results.results(report, profile, images),
        *attacks.attacks(report, profile),
        *fusion.fusion(report.rates.fusion),
        *performance.scores(report, images),
        *performance.times(report),
        *performance.operators(report),
        *deviations.deviations(report, notes),
        *record.related(report),
        *record.pictures(report),
        *record.assurance(report, lab, notes),
    ]
    return Document(
        id=report.id,
        title=lab.title if lab else LabFile.model_fields["title"].default,
        toe=status.toe,
        subtitle=f"{status.profile} · level {status.level} · CEN/TS 18212-3",
        lab=lab.name if lab else "",
        address=lab.address if lab else "",
        logo=LOGO if LOGO in images else None,
        marks=list(front.marks(report)),
        front=list(front.front(report, lab, notes)),
        body=list(_numbered(body)),
    )


def _numbered(blocks: Iterable[Block]) -> Iterator[Block]:
    section = part = 0
    for block in blocks:
        if isinstance(block, Heading) and block.level in (1, 2):
            section, part = (section + 1, 0) if block.level == 1 else (section, part + 1)
            block.number = f"{section}.{part}" if part else f"{section}"
        if not isinstance(block, Facts) or block.rows:
            yield block
