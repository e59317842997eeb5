"""Authorising a report, and handing out those that were issued."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto
from pathlib import Path

from biorig.errors import BadInput, CommandHint, UnsoundJournal
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.notes import KeptNote, listed, notes_of
from biorig.lab.core.reasons import Why
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.reports.basis import Sources, refuse_if_changed
from biorig.lab.reports.confirming import confirmed, refuse_foreign_baseline
from biorig.lab.reports.draft import deliver, write_up
from biorig.lab.reports.excerpt import Excerpt
from biorig.lab.reports.letterhead import LabSource
from biorig.lab.reports.pictures import printed as printed_pictures
from biorig.method.authority import admit
from biorig.method.events import Issued, Paused, words_of
from biorig.method.verdict.product import judge
from biorig.method.vocabulary import RULES, Cause, State
from biorig.report.data.build import ReportContext
from biorig.report.data.history import History
from biorig.report.data.model import Authorisation
from biorig.report.evidence import bundle
from biorig.report.evidence.bundle import JSON
from biorig.report.evidence.issued import (
    illustrations_in,
    issues_in,
    keys_of,
    load_issue,
    pictured_people,
    store_issue,
    stored_json,
)
from biorig.runner.recorder import now
from biorig.store.journal.journal import Journal
from biorig.store.journal.notes import Note, Notebook
from biorig.store.journal.notes import read as read_notes

MAX_NOTES = 1_000

_DIED = "the program was interrupted"
# The people and the lab's pictures in a report.json, which may be megabytes, by its digest.
_PICTURED: dict[str, tuple[Sequence[str], Sequence[int]]] = {}


class Printing(StrEnum):
    """How an issue's PDF and page stand."""

    OPEN = auto()
    SHOWS_PEOPLE = auto()
    GONE = auto()  # with a picture or a note in them
    DAMAGED = auto()


@dataclass(frozen=True)
class Issue:
    """A report that was authorised and issued."""

    number: int  # from 1
    report: str  # its id
    seq: int
    at: datetime
    by: str
    reason: str
    replaces: str | None
    files: dict[str, str]  # the SHA-256 of each
    notes: list[int]  # the events whose notes it prints; its own `seq` stands for its reason


def authorise(
    stored: StoredEvaluation,
    why: Why,
    lab_file: LabSource,
    pictures: Sequence[int | Excerpt] = (),
    notes: Sequence[int] = (),
    print_reason: bool = False,
    basis: str | None = None,
    confirm: Sequence[str] = (),
) -> Issue:
    """Issues the report as the journal now stands.

    Of the crew it shows only those `pictures`, and it prints only the `notes` of those events.
    The evaluator's own reason is a note too, which only `print_reason` prints.
    With `why.seen` or a draft's `basis`, it is refused unless it is the report that was read.
    `confirm` has the ids of the TOE's evaluations that the evaluator holds to be other customers'.
    """
    by = why.actor
    why.require_evaluator()
    with stored.store.claim_evaluation(stored.id), stored.journal() as journal:
        history, sources = History(journal), Sources.read(stored, lab_file)
        evaluation, notebook = history.evaluation, Notebook()
        stamp = why.stamp(notebook, Cause.ASSESSMENT)
        if evaluation.state is State.RUNNING or evaluation.intent:
            # Its process died. That, and any VOID, belong in the report.
            recorder = Loaded(journal, evaluation, {}).recorder
            recorder.note(Paused(now(), None, _DIED))
            recorder.commit_blocking()
            history = History(journal)
        refuse_if_changed(stored, history.head.seq, sources, why.seen, basis)
        refuse_foreign_baseline(sources)
        annex = notebook.write(confirmed(sources, judge(history.evaluation).verdict, confirm))
        loaded = Loaded(journal, history.evaluation, {}, notebook)
        shown, printed = printed_pictures(loaded, pictures), _notes(journal, notes)
        seq = loaded.evaluation.seq + 1
        if print_reason and (statement := stamp["reason"].note):
            printed[seq] = notebook.waiting[statement]
        replaces = history.issues[-1].report if history.issues else None
        signed = Authorisation(by.name, words_of(stamp["reason"]), replaces)
        texts = {seq: note.text for seq, note in printed.items()}
        context = ReportContext(now(), sources.lab, signed, by.act(), notes=texts)
        content, files = write_up(stored, history, context, sources, shown)
        event = Issued(
            context.at,
            **stamp,
            report=content.id,
            files=bundle.digests(files),
            replaces=replaces,
            rules=RULES,
            notes=tuple(sorted(printed)),
            annex=annex,
        )
        loaded.recorder.note(event, admit)
        store_issue(journal, seq, files, printed)
        loaded.recorder.commit_blocking()
    return _issue(len(history.issues) + 1, seq, event, why.reason)


def _notes(journal: Journal, seqs: Sequence[int]) -> dict[int, Note]:
    if len(seqs) > MAX_NOTES:
        raise BadInput(f"a report prints {MAX_NOTES:,} notes at most", field="notes")
    found = {seq: note for seq, note in read_notes(journal, seqs).items() if note.text}
    typed = {note.seq for note in listed(journal, {seq: note.text for seq, note in found.items()})}
    for seq in seqs:
        if seq not in typed:
            raise BadInput(
                f"event {seq} has no note",
                CommandHint("; `biorig notes` lists those that do"),
                field="notes",
            )
    return found


def printable(stored: StoredEvaluation) -> list[KeptNote]:
    """Returns the notes from which an evaluator chooses those that a report prints."""
    with stored.journal() as journal:
        return listed(journal)


def latest_notes(stored: StoredEvaluation) -> tuple[list[KeptNote], int]:
    """Returns as many of those as a report can print, from the cached fold, and how many more."""
    with stored.folded() as fold:
        texts = {seq: note.text for seq, note in fold.notes.items() if note.text}
        latest = {seq: texts[seq] for seq in sorted(texts)[-MAX_NOTES:]}
        return listed(fold.journal, latest), len(texts) - len(latest)


def issues(stored: StoredEvaluation, named: bool = True) -> list[Issue]:
    """Returns the reports that were issued. Unless `named`, each has a cause for its reason."""
    with stored.journal() as journal:
        found = dict(issues_in(journal))
        notes = notes_of(journal, found) if named else {}
    return [_issue(n, seq, found[seq], notes.get(seq)) for n, seq in enumerate(found, 1)]


def printings(stored: StoredEvaluation) -> dict[int, Printing]:
    """Returns how the PDF and the page of each issue stand, by its seq, without reading them."""
    with stored.journal() as journal:
        return {seq: _printing(stored, journal, seq, event) for seq, event in issues_in(journal)}


def _printing(stored: StoredEvaluation, journal: Journal, seq: int, event: Issued) -> Printing:
    try:
        if (digest := event.files[JSON]) not in _PICTURED:
            report = stored_json(journal, seq, event)
            _PICTURED[digest] = pictured_people(report), illustrations_in(report)
        people = _with_those_found_since(stored, *_PICTURED[digest])
    except UnsoundJournal:
        return Printing.DAMAGED
    if keys_of(journal, event, people) is None:
        return Printing.GONE
    return Printing.SHOWS_PEOPLE if people else Printing.OPEN


def people_in(stored: StoredEvaluation, report: bytes) -> list[str]:
    """Returns whom an issued report shows, as far as is known now, from its report.json."""
    return _with_those_found_since(stored, pictured_people(report), illustrations_in(report))


def _with_those_found_since(
    stored: StoredEvaluation, people: Sequence[str], illustrations: Sequence[int]
) -> list[str]:
    if not illustrations:  # which spares a fold
        return [*people]
    with stored.loaded() as loaded:
        return sorted({*people, *loaded.evaluation.illustrations.people_found_in(illustrations)})


def issued(stored: StoredEvaluation, number: int) -> dict[str, bytes]:
    """Returns an issued report's files, by name.

    The PDF and the page are gone once a picture or a note in them has been deleted.
    """
    with stored.journal() as journal:
        found = [(seq, event) for seq, event in journal.read() if isinstance(event, Issued)]
        if not 0 < number <= len(found):
            raise BadInput(
                f"{journal.id!r} has no issue {number}", CommandHint("; `biorig issued` lists them")
            )
        seq, event = found[number - 1]
        files = load_issue(journal, seq, event)
        # Whoever was found in a picture after the issue did not seal it, so it would still open.
        if keys_of(journal, event, people_in(stored, files[JSON])) is None:
            files = {name: data for name, data in files.items() if name not in bundle.PRINTED}
        return files | {bundle.NAME: bundle.pack(journal, seq, files[JSON], event.files)}


def hand_out(stored: StoredEvaluation, number: int, out: str | Path) -> list[Path]:
    """Writes an issued report's files into that folder."""
    return deliver(stored, issued(stored, number), Path(out))


def _issue(number: int, seq: int, event: Issued, note: str | None) -> Issue:
    return Issue(
        number,
        event.report,
        seq,
        event.at,
        event.by.name,
        note or words_of(event.reason),
        event.replaces,
        event.files,
        list(event.notes),
    )
