"""Making an evaluation's report. It is derived from the whole journal, never from the cache."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path

from msgspec import convert, json

from biorig.errors import BadInput
from biorig.files.formats.text import MIB, read_bytes
from biorig.files.lab_file import LabFile, read_lab_file
from biorig.lab import DEFAULT_STORE
from biorig.lab.core import status as results
from biorig.lab.core.output import output_folder
from biorig.lab.read.attachments import Written, write_out
from biorig.lab.read.rates import history_of, plots_of
from biorig.method.status import Status
from biorig.method.verdict.product import judge
from biorig.report.data.baseline import against_baseline
from biorig.report.data.build import Related, ReportContext, gather
from biorig.report.data.demographics import Demographics
from biorig.report.data.history import History
from biorig.report.evidence import write
from biorig.report.evidence.issued import pictured_people
from biorig.report.evidence.verify import FILES, HTML, JSON, PDF
from biorig.report.render import formatting, html, pdf
from biorig.report.render.images import as_svg
from biorig.report.sections.outline import LOGO, compose
from biorig.runner.recorder import now
from biorig.store.journal.journal import Journal
from biorig.store.journal.summaries import Brief, Overview
from biorig.store.store import Store, StoreLike
from biorig.store.vault import samples, vault

NAMES = (*FILES, write.NAME)


def deliver(journal: Journal, files: Mapping[str, bytes], out: Path) -> list[Path]:
    """They replace an earlier report there. Erasure learns of those that show a person."""
    people = pictured_people(files[JSON])
    with journal.store.connection() as connection:
        keys = vault.keys(connection, journal.key)
        notes = list(samples.read(connection, journal.key, kind=samples.FILE))
    written = {note.name: json.decode(note.opened(keys), type=Written) for note in notes}
    with output_folder(out) as folder:
        for path in (folder / name for name in NAMES if (folder / name).exists()):
            gone = Written(str(path.absolute()), sha256(path.read_bytes()).hexdigest())
            path.unlink()
            # Or an erasure would take the new file for the old one, changed.
            stale = (name for name, each in written.items() if each == gone)
            journal.store.apply(*(samples.discarding(journal.key, samples.FILE, n) for n in stale))
        for name, data in files.items():
            if people and name in (PDF, HTML):
                for person in people:
                    write_out(journal, keys, person, folder / name, data)
            else:
                partial = folder / "report.partial"  # so that a full disk leaves no half of one
                partial.write_bytes(data)
                partial.replace(folder / name)
    return [out / name for name in files]


MAX_LOGO_BYTES = 5 * MIB


@dataclass(frozen=True)
class Letterhead:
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
                pdf.check_image(images[LOGO])
            except ValueError as error:
                raise BadInput(f"{path}: logo: {error}; give a PNG, JPEG or SVG file") from None
        return cls(lab, images, path.parent / lab.fonts if lab.fonts else None)


def report(
    id_: str,
    store: StoreLike = DEFAULT_STORE,
    *,
    out: str | Path,
    lab_file: str | Path | None = None,
) -> Path:
    """Writes a draft. Returns the page's path."""
    with Store(store) as opened:
        files = draft(id_, opened, lab_file=lab_file)
        deliver(results.journal_of(opened, id_), files, Path(out))
    return Path(out) / HTML


def draft(
    id_: str, store: StoreLike = DEFAULT_STORE, *, lab_file: str | Path | None = None
) -> dict[str, bytes]:
    """The report's three files and evidence.zip, by name."""
    letterhead = Letterhead.read(lab_file)
    with Store(store) as opened:
        history = history_of(journal := results.journal_of(opened, id_))
        occasion = ReportContext(now(), letterhead.lab)
        _, files = write_up(journal, history, occasion, letterhead, {})
        evidence = write.bundle(journal, history.head.seq, files[JSON], write.digests(files))
    return files | {write.NAME: evidence}


def write_up(
    journal: Journal,
    history: History,
    occasion: ReportContext,
    letterhead: Letterhead,
    pictures: Mapping[str, bytes],
) -> tuple[str, dict[str, bytes]]:
    """The report's id, and its three files. `pictures` are SVG, by name."""
    others = results.others_of(journal)
    status = replace(
        results.as_it_stands(judge(history.evaluation, intervals=True), journal),
        other_evaluations=results.not_passed(others),
        authorised_by=occasion.authoriser,
    )
    crew = Demographics(history.evaluation, journal.store.particulars(journal))
    content = gather(history, status, crew, occasion, _related(journal, history, status, others))
    images = {**plots_of(journal, history), **letterhead.images, **pictures}
    document = compose(content, images, occasion.notes)
    printed, lacking = pdf.render(document, images, occasion.at, letterhead.fonts)
    if lacking:
        logging.getLogger(__name__).warning(
            "The PDF has codes in place of %a. Name a folder of `fonts` in the lab's file.",
            lacking[:20],
        )
    if content.reasons_in_chain:
        logging.getLogger(__name__).warning(formatting.reasons_in_chain(content.reasons_in_chain))
    files = {PDF: printed, HTML: html.render(document, images), JSON: write.pretty(content)}
    return content.id, files


def _related(
    journal: Journal, history: History, status: Status, others: Mapping[str, Brief | None]
) -> Related:
    read = [convert(each, Overview, from_attributes=True) for each in others.values() if each]
    related = Related(read, len(others) - len(read))
    if earlier := history.evaluation.created.baseline:
        baseline = history_of(results.journal_of(journal.store, earlier))
        related.baseline = against_baseline(history, status, baseline)
    return related
