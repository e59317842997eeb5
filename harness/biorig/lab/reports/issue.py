"""Authorising a report, and handing out those that were issued."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from biorig.errors import BadInput, NotAllowed
from biorig.lab import DEFAULT_STORE
from biorig.lab.change.amendments import Why
from biorig.lab.core.folds import FoldingStore
from biorig.lab.core.loader import Loaded
from biorig.lab.core.notes import KeptNote, listed, notes_of
from biorig.lab.core.status import attempt_at, journal_of, naming_the_journal
from biorig.lab.read.rates import history_of
from biorig.lab.reports.draft import Letterhead, deliver, write_up
from biorig.method.authority import admit
from biorig.method.events import Issued, Paused, words_of
from biorig.method.vocabulary import RULES, Cause, Staff, State
from biorig.plugin import Sample
from biorig.report.data.build import ReportContext
from biorig.report.data.model import Authorisation, Picture
from biorig.report.evidence import write
from biorig.report.evidence.issued import load_issue, store_issue
from biorig.report.evidence.verify import JSON
from biorig.report.render.images import as_svg
from biorig.runner.recorder import now
from biorig.store.journal.journal import Journal
from biorig.store.store import Store, StoreLike
from biorig.store.vault import samples, vault
from biorig.store.vault.notes import Note
from biorig.store.vault.notes import read as read_notes

MAX_PICTURES = 50  # ATTEMPTs
MAX_NOTES = 1_000

_DIED = "the program was interrupted"


@dataclass(frozen=True)
class Issue:
    number: int  # from 1
    report: str  # its id
    seq: int
    at: datetime
    by: str
    reason: str
    replaces: str | None
    files: dict[str, str]  # the SHA-256 of each
    notes: list[int]  # the events whose notes it prints; its own `seq` stands for its reason


async def authorise(
    id_: str,
    store: StoreLike = DEFAULT_STORE,
    *,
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
    letterhead = Letterhead.read(lab_file)
    with Store(store) as opened:
        journal = journal_of(opened, id_)
        with opened.claim_evaluation(journal.id):
            history = history_of(journal)
            record = Loaded(journal, history.evaluation, opened.particulars(journal))
            stamp = why.stamp(record, Cause.ASSESSMENT)
            is_evaluator = stamp["by"].role is Staff.EVALUATOR
            NotAllowed.unless(is_evaluator, "it takes an evaluator (--role evaluator)")
            if history.evaluation.state is State.RUNNING or history.evaluation.intent:
                # Its process died. That, and any VOID, belong in the report.
                (recorder := record.recorder()).note(Paused(now(), stamp["by"], _DIED))
                await recorder.commit()
                history = history_of(journal)
                record.evaluation = history.evaluation
            chosen = dict(_pictures(record, pictures))
            printed = _notes(journal, notes)
            if print_reason and (statement := stamp["reason"].note):
                printed[record.evaluation.seq + 1] = record.notebook.waiting[statement]
            replaces = history.issues[-1].report if history.issues else None
            signed = Authorisation(stamp["by"].name, words_of(stamp["reason"]), replaces)
            texts = {seq: note.text for seq, note in printed.items()}
            occasion = ReportContext(
                now(), letterhead.lab, signed, stamp["by"].act(), [*chosen], texts
            )
            images = {picture.name: image for picture, image in chosen.items()}
            name, files = write_up(journal, history, occasion, letterhead, images)
            event = Issued(
                occasion.at,
                **stamp,
                report=name,
                files=write.digests(files),
                replaces=replaces,
                rules=RULES,
                notes=tuple(sorted(printed)),
            )
            (recorder := record.recorder()).note(event, admit)
            store_issue(journal, record.evaluation.seq, files, printed)
            await recorder.commit()
    return _issue(len(history.issues) + 1, record.evaluation.seq, event, why.note)


def _notes(journal: Journal, seqs: Sequence[int]) -> dict[int, Note]:
    if len(seqs) > MAX_NOTES:
        raise BadInput(f"--note: a report prints {MAX_NOTES:,} notes at most")
    kept = {seq: note for seq, note in read_notes(journal, seqs).items() if note.text}
    for seq in seqs:
        if seq not in kept:
            raise BadInput(f"--note: event {seq} has no note; `biorig notes` lists those that do")
    return kept


def _pictures(record: Loaded, seqs: Sequence[int]) -> Iterator[tuple[Picture, bytes]]:
    if len(seqs) > MAX_PICTURES:
        raise BadInput(f"--picture: a report takes those of {MAX_PICTURES} ATTEMPTs at most")
    journal, roster = record.journal, record.evaluation.roster
    for seq in seqs:
        attempt = attempt_at(journal, seq)
        with journal.store.connection() as connection:
            keys = vault.keys(connection, journal.key)
            named = samples.read(connection, journal.key, name=str(seq))
            kept = [sealed for sealed in named if sealed.kind in samples.PICTURES]
        if not kept:
            raise BadInput(f"--picture: none of ATTEMPT {seq} is kept; choose another")
        if not roster.consents(attempt.place.subject):
            raise NotAllowed(f"--picture: the person of ATTEMPT {seq} no longer consents")
        for each in kept:
            picture = Picture(seq, each.kind, each.person, attempt.place, attempt.outcome)
            if not (sample := Sample.unpacked(each.opened(keys))).is_printable:
                raise BadInput(
                    f"--picture: the {each.kind} of ATTEMPT {seq} ({sample.media_type}) is no PNG "
                    "or JPEG picture, so a report cannot print it; choose another"
                )
            yield picture, as_svg(sample.data)


def printable(id_: str, store: StoreLike = DEFAULT_STORE) -> list[KeptNote]:
    """Returns the notes from which an evaluator chooses those that a report prints."""
    with Store(store) as opened, naming_the_journal(journal := journal_of(opened, id_)):
        return listed(journal)


def issues(id_: str, store: StoreLike = DEFAULT_STORE, *, with_notes: bool = True) -> list[Issue]:
    """Without notes, which may name people, each gives its cause in place of its statement."""
    if isinstance(store, FoldingStore) and store.keeps(id_):
        with store.folded(id_) as fold:
            found, journal = fold.issues.copy(), fold.journal
        notes = notes_of(journal) if with_notes else {}
    else:
        with Store(store) as opened:
            found = list((journal := journal_of(opened, id_)).find(Issued))
            notes = notes_of(journal) if with_notes else {}
    return [_issue(n, seq, event, notes.get(seq)) for n, (seq, event) in enumerate(found, 1)]


def issued(id_: str, store: StoreLike = DEFAULT_STORE, *, number: int) -> dict[str, bytes]:
    """By name. The PDF and the page go with any picture or note in them that is deleted."""
    with Store(store) as opened:
        return _files(journal_of(opened, id_), number)


def hand_out(
    id_: str, store: StoreLike = DEFAULT_STORE, *, number: int, out: str | Path
) -> list[Path]:
    with Store(store) as opened:
        journal = journal_of(opened, id_)
        return deliver(journal, _files(journal, number), Path(out))


def _files(journal: Journal, number: int) -> dict[str, bytes]:
    with naming_the_journal(journal):
        found = [(seq, event) for seq, event in journal.read() if isinstance(event, Issued)]
        if not 0 < number <= len(found):
            raise BadInput(f"{journal.id!r} has no issue {number}; `biorig issued` lists them")
        seq, event = found[number - 1]
        files = load_issue(journal, seq, event)
    return files | {write.NAME: write.bundle(journal, seq, files[JSON], event.files)}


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
