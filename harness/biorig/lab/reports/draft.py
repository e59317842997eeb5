"""Making an evaluation's report. It is derived from the whole journal, never from the cache."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from msgspec import convert, json

from biorig.lab.core.descriptions import table_of
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.output import output_folder
from biorig.lab.core.status import not_passed, paused_if_dead
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.read.attachments import Written, write_out
from biorig.lab.read.rates import baseline_for, crew_of, history_of, plots
from biorig.lab.reports import pictures
from biorig.lab.reports.basis import Sources
from biorig.lab.reports.earlier import earlier_issues
from biorig.lab.reports.letterhead import LabSource
from biorig.method.verdict.product import judge
from biorig.method.vocabulary import Verdict
from biorig.report import formatting, render
from biorig.report.data.build import Related, ReportContext, gather
from biorig.report.data.history import History
from biorig.report.data.model import Report
from biorig.report.evidence import bundle
from biorig.report.evidence.bundle import FILES, HTML, JSON, LETTER, PDF
from biorig.report.evidence.issued import pictured_people
from biorig.report.sections.outline import LOGO, compose, compose_letter
from biorig.runner.recorder import now
from biorig.store import vault
from biorig.store.journal.summaries import Overview

NAMES = (*FILES, bundle.NAME)


@dataclass(frozen=True)
class Draft:
    """A draft's files and evidence.zip, by name, and what it was made from."""

    files: dict[str, bytes]
    at: datetime
    seq: int  # of the last event that it covers
    basis: str
    verdict: Verdict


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
            if people and name in bundle.PRINTED:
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
    """Returns a draft's files and evidence.zip, by name."""
    return make_draft(stored, lab_file).files


def make_draft(stored: StoredEvaluation, lab_file: LabSource | None) -> Draft:
    sources, history = Sources.read(stored, lab_file), history_of(stored)
    context, seq = ReportContext(now(), sources.lab), history.head.seq
    with stored.journal() as journal:
        shown = pictures.printed(Loaded(journal, history.evaluation, {}))
    content, files = write_up(stored, history, context, sources, shown)
    with stored.journal() as journal:
        files[bundle.NAME] = bundle.pack(journal, seq, files[JSON], bundle.digests(files))
    return Draft(files, context.at, seq, sources.basis, content.status.verdict)


def write_up(
    stored: StoredEvaluation,
    history: History,
    context: ReportContext,
    sources: Sources,
    shown: pictures.Printed,
) -> tuple[Report, dict[str, bytes]]:
    """Returns the report's content and its files."""
    sources.require_tables_of(history.evaluation)
    others, letterhead = sources.others, sources.letterhead
    status = replace(
        paused_if_dead(judge(history.evaluation, intervals=True), stored),
        other_evaluations=not_passed(others),
        authorised_by=context.authoriser,
    )
    read = [convert(each, Overview, from_attributes=True) for each in others.values() if each]
    baseline = None if sources.has_foreign_baseline else baseline_for(stored, history, status)
    with stored.journal() as journal:
        earlier = list(earlier_issues(journal, sources))[: len(history.issues)]
    unread, mobile = len(others) - len(read), table_of(sources.mobile)
    related = Related(sources.job, read, unread, baseline, mobile, earlier)
    context = replace(context, pictures=shown.pictures, illustrations=shown.illustrations)
    content = gather(history, status, crew_of(stored, history), context, related)
    images = {**plots(stored, history), **letterhead.images(), **shown.images}
    document = compose(content, images, context.notes)
    printed, lacking = render.as_pdf(document, images, context.at, letterhead.fonts)
    if lacking:
        logging.getLogger(__name__).warning(
            "The PDF has codes in place of %a. Name a folder of `fonts` in the lab's file.",
            lacking[:20],
        )
    for caution in sources.cautions():
        logging.getLogger(__name__).warning(caution)
    if content.reasons_in_chain:
        logging.getLogger(__name__).warning(formatting.reasons_in_chain(content.reasons_in_chain))
    logo = {name: image for name, image in images.items() if name == LOGO}
    letter, _ = render.as_pdf(compose_letter(content, logo), logo, context.at, letterhead.fonts)
    page = render.as_html(document, images)
    lasting = replace(content, illustrations=shown.illustrations.without_personal_captions())
    return content, {PDF: printed, HTML: page, JSON: bundle.pretty(lasting), LETTER: letter}
