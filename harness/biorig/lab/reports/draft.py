"""Making an evaluation's report. It is derived from the whole journal, never from the cache."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from msgspec import convert, json

from biorig.errors import BadInput
from biorig.files.formats.text import MIB, read_bytes
from biorig.files.lab_file import LabFile, read_lab_file
from biorig.lab.core.output import output_folder
from biorig.lab.core.status import not_passed, others_of, paused_if_dead
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.read.attachments import Written, write_out
from biorig.lab.read.rates import baseline_for, crew_of, history_of, plots
from biorig.method.verdict.product import judge
from biorig.report import formatting, render
from biorig.report.data.build import Related, ReportContext, gather
from biorig.report.data.history import History
from biorig.report.evidence import bundle
from biorig.report.evidence.issued import pictured_people
from biorig.report.evidence.verify import FILES, HTML, JSON, PDF
from biorig.report.render import as_svg
from biorig.report.sections.outline import LOGO, compose
from biorig.runner.recorder import now
from biorig.store import vault
from biorig.store.journal.summaries import Overview

NAMES = (*FILES, bundle.NAME)

MAX_LOGO_BYTES = 5 * MIB


@dataclass(frozen=True)
class Letterhead:
    """What the lab's file gives a report: its name and text, its logo and its fonts."""

    lab: LabFile | None = None
    images: dict[str, bytes] = field(default_factory=dict)
    fonts: Path | None = None

    @classmethod
    def read(cls, lab_file: str | Path | None) -> "Letterhead":
        if lab_file is None:
            return cls()
        lab, images = read_lab_file(path := Path(lab_file)), {}
        if lab.logo:
            try:
                images[LOGO] = as_svg(read_bytes(path.parent / lab.logo, MAX_LOGO_BYTES))
                render.check_image(images[LOGO])
            except ValueError as error:
                raise BadInput(f"{path}: logo: {error}; give a PNG, JPEG or SVG file") from None
        return cls(lab, images, path.parent / lab.fonts if lab.fonts else None)


def deliver(stored: StoredEvaluation, files: Mapping[str, bytes], out: Path) -> list[Path]:
    """Writes a report's files in place of earlier ones. The vault lists those that show people."""
    people, journal = pictured_people(files[JSON]), stored.new_journal()
    notes = journal.unsealed(kind=vault.FILE)
    written = {note.name: json.decode(data, type=Written) for note, data in notes}
    with output_folder(out) as folder:
        for path in (folder / name for name in NAMES if (folder / name).exists()):
            gone = Written.of(path, path.read_bytes())
            path.unlink()
            # Or an erasure would take the new file for the old one, changed.
            stale = (name for name, each in written.items() if each == gone)
            stored.store.apply(*(vault.discarding_sample(stored.key, vault.FILE, n) for n in stale))
        for name, data in files.items():
            if people and name in (PDF, HTML):
                for person in people:
                    write_out(journal, person, folder / name, data)
            else:
                partial = folder / "report.partial"  # so that a full disk leaves no half of one
                partial.write_bytes(data)
                partial.replace(folder / name)
    return [out / name for name in files]


def report(stored: StoredEvaluation, out: str | Path, lab_file: str | Path | None = None) -> Path:
    """Writes a draft into that folder. Returns the path of its page."""
    deliver(stored, draft(stored, lab_file), Path(out))
    return Path(out) / HTML


def draft(stored: StoredEvaluation, lab_file: str | Path | None = None) -> dict[str, bytes]:
    """Returns a draft's three files and evidence.zip, by name."""
    letterhead, history = Letterhead.read(lab_file), history_of(stored)
    _, files = write_up(stored, history, ReportContext(now(), letterhead.lab), letterhead, {})
    with stored.journal() as journal:
        evidence = bundle.pack(journal, history.head.seq, files[JSON], bundle.digests(files))
    return files | {bundle.NAME: evidence}


def write_up(
    stored: StoredEvaluation,
    history: History,
    context: ReportContext,
    letterhead: Letterhead,
    pictures: Mapping[str, bytes],
) -> tuple[str, dict[str, bytes]]:
    """Returns the report's id and its three files. `pictures` are SVG, by name."""
    others = others_of(stored)
    status = replace(
        paused_if_dead(judge(history.evaluation, intervals=True), stored),
        other_evaluations=not_passed(others),
        authorised_by=context.authoriser,
    )
    read = [convert(each, Overview, from_attributes=True) for each in others.values() if each]
    related = Related(read, len(others) - len(read), baseline_for(stored, history, status))
    content = gather(history, status, crew_of(stored, history), context, related)
    images = {**plots(stored, history), **letterhead.images, **pictures}
    document = compose(content, images, context.notes)
    printed, lacking = render.as_pdf(document, images, context.at, letterhead.fonts)
    if lacking:
        logging.getLogger(__name__).warning(
            "The PDF has codes in place of %a. Name a folder of `fonts` in the lab's file.",
            lacking[:20],
        )
    if content.reasons_in_chain:
        logging.getLogger(__name__).warning(formatting.reasons_in_chain(content.reasons_in_chain))
    files = {PDF: printed, HTML: render.as_html(document, images), JSON: bundle.pretty(content)}
    return content.id, files
