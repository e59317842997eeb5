"""Making an evaluation's report. It is derived from the whole journal, never from the cache."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from harness.errors import BadInput, UnsoundJournal
from harness.files.lab_file import LabFile, read_lab_file
from harness.files.text import MIB, read_bytes
from harness.lab import DEFAULT_STORE, results
from harness.lab.delivery import deliver
from harness.lab.rates import history_of, plots_of
from harness.method.product import judge
from harness.report import bundle, model, page, pdf
from harness.report.checking import HTML, JSON, PDF
from harness.report.comparing import against_baseline, is_of_the_same_toe
from harness.report.composing import LOGO, compose
from harness.report.demographics import Demographics
from harness.report.gathering import Occasion, gather
from harness.report.history import History
from harness.runner.recorder import now
from harness.store.journal import Journal
from harness.store.store import Store, StoreLike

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
            images[LOGO] = read_bytes(path.parent / lab.logo, MAX_LOGO_BYTES)
            if problem := pdf.why_not_image(images[LOGO]):
                raise BadInput(f"{path}: logo: {problem}; give a PNG, JPEG or SVG file")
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
        occasion = Occasion(now(), letterhead.lab, None, [])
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
    """The report's id, and its three files."""
    evaluation, baseline = history.evaluation, None
    status = results.as_it_stands(judge(evaluation, intervals=True), journal)
    if earlier := evaluation.created.baseline:
        earlier_history = history_of(results.journal_of(journal.store, earlier))
        baseline = against_baseline(history, status, earlier_history)
    crew = Demographics(evaluation, journal.store.particulars(journal))
    content = gather(history, status, crew, occasion, list(_others(journal, history)), baseline)
    images = {**plots_of(journal, history), **letterhead.images, **pictures}
    document = compose(content, images)
    printed, lacking = pdf.render(document, images, occasion.at, letterhead.fonts)
    if lacking:
        logging.getLogger(__name__).warning(
            "The PDF has codes in place of %a. Name a folder of `fonts` in the lab's file.",
            lacking[:20],
        )
    files = {PDF: printed, HTML: page.render(document, images), JSON: bundle.pretty(content)}
    return content.id, files


def _others(journal: Journal, history: History) -> Iterator[model.Other]:
    for other in journal.store.journals():
        try:
            if other.id != journal.id and is_of_the_same_toe(history.evaluation, other):
                s = results.status(other.id, journal.store)
                yield model.Other(
                    s.id, s.toe, s.profile, s.level, s.state, s.verdict, s.simulated, s.updated_at
                )
        except UnsoundJournal as error:  # leaving it out could hide a FAIL
            raise UnsoundJournal(f"{other.id!r} may be of the same TOE, and {error}") from error
