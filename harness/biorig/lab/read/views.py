"""An evaluation's grid, ATTEMPTs, crew and log, from its kept fold. These block: use a thread.

Without `named`, people appear as pseudonyms, and a cause stands in the place of each note.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice

from biorig.errors import NotFound
from biorig.lab.core.attempt_record import AttemptRecord, as_withdrawn, crew_ids, record_of
from biorig.lab.core.consents import consent_today
from biorig.lab.core.folds import Fold, FoldingStore, Kind
from biorig.lab.read.outstanding import named_entry
from biorig.method.events import Attempt
from biorig.method.log import Entry
from biorig.method.state.progress import SettingProgress
from biorig.method.vocabulary import Consent, Outcome, Role
from biorig.store.vault.notes import Note


@dataclass(frozen=True)
class Cell:
    """One SUBJECT in one SETTING. The numbers are of TRIALs."""

    subject: str
    done: int
    to_come: int
    adverse: int  # they went against the TOE, and count towards its limits
    errors: int
    limit_reached: bool
    test_error: bool
    failed_control: bool
    skipped: bool


@dataclass(frozen=True)
class GridRow:
    setting: str
    cells: list[Cell]  # in the order of the grid's `subjects`


@dataclass(frozen=True)
class Grid:
    test: str
    subjects: list[str]
    rows: list[GridRow]


@dataclass(frozen=True)
class CrewMember:
    id: str
    person: str
    pseudonym: str
    consent: Consent
    consent_from: date | None  # where the table dated it in the future
    evaluator: bool
    enrolled: bool
    details: dict[str, str] | None  # for evaluators only


@dataclass(frozen=True)
class Filter:
    test: str | None = None
    setting: str | None = None
    subject: str | None = None
    role: Role | None = None
    outcome: Outcome | None = None


@dataclass(frozen=True)
class AttemptPage:
    attempts: list[AttemptRecord]
    next: int | None  # the cursor of the next page, or None where there is none as yet


def _ids(fold: Fold, named: bool) -> Mapping[str, str]:
    return crew_ids(fold.who) if named else {}


def grids(store: FoldingStore, id_: str, named: bool, test: str | None = None) -> list[Grid]:
    with store.folded(id_) as fold:
        ids, found = _ids(fold, named), []
        for name, progress in fold.evaluation.tests.items():
            if test not in (None, name):
                continue
            settings = progress.settings
            seated = [member.subject for member in progress.panel.seats if member]
            # Someone who has left keeps their column, since their results still count.
            earlier = [s for each in settings.values() for s, b in each.blocks.items() if b.trials]
            subjects = list(dict.fromkeys([*seated, *earlier]))
            is_seated = set(seated).__contains__
            rows = [
                GridRow(key, [_cell(setting, s, ids, is_seated(s)) for s in subjects])
                for key, setting in settings.items()
            ]
            found.append(Grid(name, [ids.get(subject, subject) for subject in subjects], rows))
        return found


def _cell(setting: SettingProgress, subject: str, ids: Mapping[str, str], is_seated: bool) -> Cell:
    block = setting.block(subject)
    begun = len(block.trials)
    unended = block.to_come - max(block.planned - begun, 0) if block.due else 0
    return Cell(
        subject=ids.get(subject, subject),
        done=begun - unended,
        to_come=block.to_come if is_seated else 0,
        adverse=block.adverse,
        errors=block.errors,
        limit_reached=subject in setting.subjects_at_limit,
        test_error=subject in setting.test_errors,
        failed_control=subject in setting.failed_controls,
        skipped=block.skipped,
    )


def attempts(
    store: FoldingStore,
    id_: str,
    named: bool,
    wanted: Filter,
    cursor: int | None = None,
    limit: int = 100,
    newest_first: bool = False,
) -> AttemptPage:
    """Those beyond the cursor, which is a seq."""
    with store.folded(id_) as fold:
        ids, seqs, withdrawals = _ids(fold, named), fold.seqs, fold.withdrawals
        notes = fold.notes if named else {}
        if newest_first:
            places = range((bisect_left(seqs, cursor) if cursor else len(seqs)) - 1, -1, -1)
        else:
            places = range(bisect_right(seqs, cursor or 0), len(seqs))
        here = {n: kind.outcome for kind, n in fold.kinds.items() if _is_in(kind, wanted, ids)}
        matching = (
            seqs[at]
            for at in (places if here else ())
            if (outcome := here.get(fold.kind_of[at]))
            and wanted.outcome in (None, Outcome.VOID if seqs[at] in withdrawals else outcome)
        )
        picked = list(islice(matching, limit + 1))
        events = fold.journal.pick(picked[:limit])
        records = [_record(fold, seq, events[seq], ids, notes) for seq in picked[:limit]]
    return AttemptPage(records, picked[limit - 1] if len(picked) > limit else None)


def attempt(store: FoldingStore, id_: str, named: bool, seq: int) -> AttemptRecord:
    found = attempts(store, id_, named, Filter(), seq - 1, 1).attempts
    if not found or found[0].seq != seq:
        raise NotFound(f"no ATTEMPT has seq {seq}")
    return found[0]


def _is_in(kind: Kind, wanted: Filter, ids: Mapping[str, str]) -> bool:
    return (
        wanted.test in (None, kind.test)
        and wanted.setting in (None, kind.setting)
        and wanted.subject in (None, kind.subject, ids.get(kind.subject))
        and wanted.role in (None, kind.role)
    )


def _record(
    fold: Fold, seq: int, event: object, ids: Mapping[str, str], notes: Mapping[int, Note]
) -> AttemptRecord:
    assert isinstance(event, Attempt)
    record = record_of(
        seq, event, ids, fold.evaluation.created, fold.evaluation.simulated, notes.get(seq)
    )
    if seq not in fold.withdrawals:
        return record
    at, by = fold.withdrawals[seq]
    return as_withdrawn(record, by, ids, notes.get(at))


def crew(store: FoldingStore, id_: str, with_details: bool) -> list[CrewMember]:
    """Without those who were erased."""
    with store.folded(id_) as fold:
        roster, enrolled = fold.evaluation.roster, fold.evaluation.enrolments.enrolled
        return [
            CrewMember(
                id=who.id,
                person=who.person,
                pseudonym=subject,
                consent=consent_today(member.person, roster, fold.who),
                consent_from=who.consent_from,
                evaluator=member.evaluator,
                enrolled=subject in enrolled,
                details=who.details if with_details else None,
            )
            for subject, member in roster.members.items()
            if (who := fold.who.get(subject))
        ]


def log(store: FoldingStore, id_: str, named: bool) -> list[Entry]:
    with store.folded(id_) as fold:
        entries = fold.entries.copy()
    return with_names(store, id_, entries) if named else entries


def with_names(store: FoldingStore, id_: str, entries: Sequence[Entry]) -> list[Entry]:
    with store.folded(id_) as fold:
        ids = crew_ids(fold.who)
        return [named_entry(entry, ids, fold.notes.get(entry.seq)) for entry in entries]


def noted(store: FoldingStore, id_: str) -> set[int]:
    """Returns the seqs of the events that have a note."""
    with store.folded(id_) as fold:
        return set(fold.notes)
