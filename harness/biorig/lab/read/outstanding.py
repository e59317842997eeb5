"""Who and what is outstanding, and what people have changed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from biorig.lab import DEFAULT_STORE
from biorig.lab.core.attempt_record import told, with_ids
from biorig.lab.core.loader import Loaded, reading
from biorig.lab.core.status import journal_of, naming_the_journal
from biorig.method.events import IN_A_NOTE
from biorig.method.log import Entry, entries
from biorig.method.plan.outstanding import Outstanding, to_enrol
from biorig.method.plan.outstanding import outstanding as blocks_due
from biorig.method.profile.quota import by_person, make_up
from biorig.method.state.attendance import Attendance
from biorig.method.status import GroupShare
from biorig.method.vocabulary import State
from biorig.runner.recorder import now
from biorig.store.store import Store, StoreLike
from biorig.store.vault import notes
from biorig.store.vault.notes import Note


@dataclass(frozen=True)
class Overview:
    blocks: list[Outstanding]
    reserves: list[str]  # SUBJECTs with a seat in no TEST
    could_not_enrol: list[str]
    have_left: list[str]  # SUBJECTs whose person has withdrawn consent, and is not erased
    lack_consent: list[str]  # so far
    pending: int  # TRIALs that wait for an OPERATOR
    open_points: int
    make_up: list[GroupShare]  # of the people who have a seat
    to_enrol: list[str]  # SUBJECTs for whose enrolment the others' non-mated TRIALs wait
    consent_from: dict[str, date]  # of those who lack consent only because it is dated later


def outstanding(
    id_: str, store: StoreLike = DEFAULT_STORE, *, people: Sequence[str] | None = None
) -> Overview:
    """With `people`, its blocks and its lists of SUBJECTs are only theirs."""
    with reading(id_, store) as record:
        evaluation = record.evaluation
        chosen = evaluation.roster.subjects if people is None else set(record.names.people(people))
        return _overview(record, chosen)


def _overview(record: Loaded, chosen: Collection[str]) -> Overview:
    evaluation, ids, status = record.evaluation, record.ids, record.status()
    everybody = Attendance()
    due = (
        [] if evaluation.state is State.ABORTED else list(blocks_due(evaluation, now(), everybody))
    )
    panels = [progress.panel for progress in evaluation.tests.values()]
    seated = {subject for panel in panels for subject in panel.seat_of}
    spare = {subject for panel in panels for subject in panel.reserves} - seated
    roster, who = evaluation.roster, record.who
    people = by_person((roster.person[s], who[s].details if s in who else {}) for s in seated)
    awaited = to_enrol(evaluation, due)
    theirs = (block for block in due if roster.person[block.subject] in chosen)
    named = {s: ids[s] for s in roster.members if s in ids and roster.person[s] in chosen}
    lacking = [s for s in named if not (roster.consents(s) or roster.has_left(s))]
    return Overview(
        [_named_block(block, ids) for block in theirs],
        [id_ for s, id_ in named.items() if s in spare],
        [id_ for s, id_ in named.items() if s in evaluation.enrolments.failed],
        [id_ for s, id_ in named.items() if roster.has_left(s)],
        [named[s] for s in lacking],
        sum(test.pending for test in status.tests),
        len(status.open_points),
        list(make_up(evaluation.profile.quota, people)),
        [id_ for s, id_ in named.items() if s in awaited],
        {named[s]: day for s in lacking if (day := who[s].consent_from)},
    )


def _named_block(block: Outstanding, ids: Mapping[str, str]) -> Outstanding:
    awaits = block.awaits and ids.get(block.awaits, block.awaits)
    return replace(block, subject=ids.get(block.subject, block.subject), awaits=awaits)


def log(id_: str, store: StoreLike = DEFAULT_STORE) -> list[Entry]:
    """Every amendment, sitting, pause and measurement, in order."""
    with Store(store) as opened:
        journal = journal_of(opened, id_)
        ids = {name: each.id for name, each in opened.particulars(journal).items()}
        with naming_the_journal(journal):
            found = list(entries(event for _, event in journal.read()))
            kept = notes.read(journal)
    return [named_entry(entry, ids, kept.get(entry.seq)) for entry in found]


def named_entry(entry: Entry, ids: Mapping[str, str], note: Note | None) -> Entry:
    """Returns the entry as the lab reads it, with its crew ids and its note."""
    what, reason = with_ids(entry.what, ids), entry.reason
    if note and entry.kind == "measured":
        for line in note.text.splitlines():
            what = what.replace(f"{line.partition(' = ')[0]} = {IN_A_NOTE}", line, 1)
    else:
        reason = told(reason, ids, note)
    is_same = what == entry.what and reason == entry.reason
    return entry if is_same else replace(entry, what=what, reason=reason)
