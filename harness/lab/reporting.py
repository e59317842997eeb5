"""Making an evaluation's report. It is derived from the whole journal, never from the cache."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from msgspec import convert

from harness.errors import BadInput
from harness.files.lab_file import LabFile, read_lab_file
from harness.files.text import MIB, read_bytes
from harness.lab import DEFAULT_STORE, results
from harness.lab.delivery import deliver
from harness.lab.rates import history_of, plots_of
from harness.method.product import judge
from harness.method.status import Status
from harness.report import bundle, model, page, pdf, wording
from harness.report.checking import HTML, JSON, PDF
from harness.report.comparing import against_baseline
from harness.report.composing import LOGO, compose
from harness.report.demographics import Demographics
from harness.report.gathering import Occasion, Related, gather
from harness.report.history import History
from harness.report.images import as_svg
from harness.runner.recorder import now
from harness.store.journal import Journal
from harness.store.store import Store, StoreLike
from harness.store.summaries import Brief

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
        occasion = Occasion(now(), letterhead.lab)
        _, files = write_up(journal, history, occasion, letterhead, {})
        evidence = bundle.bundle(journal, history.head.seq, files[JSON], bundle.digests(files))
    return files | {bundle.NAME: evidence}


def write_up(
    journal: Journal,
    history: History,
    occasion: Occasion,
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
        logging.getLogger(__name__).warning(wording.reasons_in_chain(content.reasons_in_chain))
    files = {PDF: printed, HTML: page.render(document, images), JSON: bundle.pretty(content)}
    return content.id, files


def _related(
    journal: Journal, history: History, status: Status, others: Mapping[str, Brief | None]
) -> Related:
    read = [convert(each, model.Other, from_attributes=True) for each in others.values() if each]
    related = Related(read, len(others) - len(read))
    if earlier := history.evaluation.created.baseline:
        baseline = history_of(results.journal_of(journal.store, earlier))
        related.baseline = against_baseline(history, status, baseline)
    return related
