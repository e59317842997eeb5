"""Authorising a report, and handing out those that were issued."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from biorig.errors import BadInput, NotAllowed
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.notes import KeptNote, listed, notes_of
from biorig.lab.core.reasons import Why
from biorig.lab.core.stored import StoredEvaluation, attempt_at
from biorig.lab.read.attachments import pictures_of
from biorig.lab.reports.draft import Letterhead, deliver, write_up
from biorig.method.authority import admit
from biorig.method.events import Issued, Paused, words_of
from biorig.method.vocabulary import RULES, Cause, State
from biorig.plugin import Sample
from biorig.report.data.build import ReportContext
from biorig.report.data.history import History
from biorig.report.data.model import Authorisation, Picture
from biorig.report.evidence import bundle
from biorig.report.evidence.issued import load_issue, store_issue
from biorig.report.evidence.verify import JSON
from biorig.report.render import as_svg
from biorig.runner.recorder import now
from biorig.store.journal.journal import Journal
from biorig.store.journal.notes import Note, Notebook
from biorig.store.journal.notes import read as read_notes

MAX_PICTURES = 50  # ATTEMPTs
MAX_NOTES = 1_000

_DIED = "the program was interrupted"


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
    lab_file: str | Path,
    pictures: Sequence[int] = (),
    notes: Sequence[int] = (),
    print_reason: bool = False,
) -> Issue:
    """Issues the report as the journal now stands.

    It shows only the `pictures` of those ATTEMPTs and the `notes` of those events, by seq.
    The evaluator's own reason is a note too, which only `print_reason` prints.
    """
    letterhead, by = Letterhead.read(lab_file), why.actor
    why.require_evaluator()
    with stored.store.claim_evaluation(stored.id), stored.journal() as journal:
        history = History(journal)
        evaluation, notebook = history.evaluation, Notebook()
        stamp = why.stamp(notebook, Cause.ASSESSMENT)
        if evaluation.state is State.RUNNING or evaluation.intent:
            # Its process died. That, and any VOID, belong in the report.
            recorder = Loaded(journal, evaluation, {}).recorder
            recorder.note(Paused(now(), by, _DIED))
            recorder.commit_blocking()
            history = History(journal)
        loaded = Loaded(journal, history.evaluation, {}, notebook)
        chosen, printed = dict(_pictures(loaded, pictures)), _notes(journal, notes)
        seq = loaded.evaluation.seq + 1
        if print_reason and (statement := stamp["reason"].note):
            printed[seq] = notebook.waiting[statement]
        replaces = history.issues[-1].report if history.issues else None
        signed = Authorisation(by.name, words_of(stamp["reason"]), replaces)
        texts = {seq: note.text for seq, note in printed.items()}
        context = ReportContext(now(), letterhead.lab, signed, by.act(), [*chosen], texts)
        images = {picture.name: image for picture, image in chosen.items()}
        name, files = write_up(stored, history, context, letterhead, images)
        event = Issued(
            context.at,
            **stamp,
            report=name,
            files=bundle.digests(files),
            replaces=replaces,
            rules=RULES,
            notes=tuple(sorted(printed)),
        )
        loaded.recorder.note(event, admit)
        store_issue(journal, seq, files, printed)
        loaded.recorder.commit_blocking()
    return _issue(len(history.issues) + 1, seq, event, why.reason)


def _notes(journal: Journal, seqs: Sequence[int]) -> dict[int, Note]:
    if len(seqs) > MAX_NOTES:
        raise BadInput(f"a report prints {MAX_NOTES:,} notes at most", field="notes")
    found = {seq: note for seq, note in read_notes(journal, seqs).items() if note.text}
    for seq in seqs:
        if seq not in found:
            raise BadInput(
                f"event {seq} has no note; `biorig notes` lists those that do", field="notes"
            )
    return found


def _pictures(loaded: Loaded, seqs: Sequence[int]) -> Iterator[tuple[Picture, bytes]]:
    if len(seqs) > MAX_PICTURES:
        raise BadInput(f"a report takes those of {MAX_PICTURES} ATTEMPTs at most", field="pictures")
    journal, roster = loaded.journal, loaded.evaluation.roster
    for seq in seqs:
        attempt = attempt_at(journal, seq)
        if not (found := pictures_of(journal, seq)):
            raise BadInput(f"none of ATTEMPT {seq} is kept; choose another", field="pictures")
        if not roster.consents(attempt.place.subject):
            raise NotAllowed(f"the person of ATTEMPT {seq} no longer consents", field="pictures")
        for each, data in found:
            picture = Picture(seq, each.kind, each.person, attempt.place, attempt.outcome)
            if not (sample := Sample.unpacked(data)).is_printable:
                raise BadInput(
                    f"the {each.kind} of ATTEMPT {seq} ({sample.media_type}) is no PNG "
                    "or JPEG picture, so a report cannot print it; choose another",
                    field="pictures",
                )
            yield picture, as_svg(sample.data)


def printable(stored: StoredEvaluation) -> list[KeptNote]:
    """Returns the notes from which an evaluator chooses those that a report prints."""
    with stored.journal() as journal:
        return listed(journal)


def issues(stored: StoredEvaluation, named: bool = True) -> list[Issue]:
    """Returns the reports that were issued. Unless `named`, each has a cause for its reason."""
    with stored.journal() as journal:
        found, notes = list(journal.find(Issued)), notes_of(journal) if named else {}
    return [_issue(n, seq, event, notes.get(seq)) for n, (seq, event) in enumerate(found, 1)]


def issued(stored: StoredEvaluation, number: int) -> dict[str, bytes]:
    """Returns an issued report's files, by name.

    The PDF and the page are gone once a picture or a note in them has been deleted.
    """
    with stored.journal() as journal:
        found = [(seq, event) for seq, event in journal.read() if isinstance(event, Issued)]
        if not 0 < number <= len(found):
            raise BadInput(f"{journal.id!r} has no issue {number}; `biorig issued` lists them")
        seq, event = found[number - 1]
        files = load_issue(journal, seq, event)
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
