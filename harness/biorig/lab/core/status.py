"""Reading an evaluation: its status and its ATTEMPTs."""

import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from difflib import get_close_matches

from msgspec import convert

from biorig.errors import BadInput, CannotWork, UnsoundJournal
from biorig.lab import DEFAULT_STORE
from biorig.lab.core.attempt_record import (
    AttemptRecord,
    as_withdrawn,
    crew_ids,
    may_name_people,
    record_of,
    with_crew_ids,
)
from biorig.lab.core.same_toe import of_the_same_toe
from biorig.method.events import Attempt, Created, Issued, Opened, Withdrawn
from biorig.method.status import OtherEvaluation, Status
from biorig.method.vocabulary import State, Verdict
from biorig.store.claims import of_evaluation
from biorig.store.journal import reports, summaries
from biorig.store.journal.completeness import Incomplete
from biorig.store.journal.journal import Journal
from biorig.store.journal.summaries import Brief
from biorig.store.store import Store, StoreLike
from biorig.store.vault import notes

MAX_IDS_SHOWN = 5


def journal_of(store: Store, id_: str) -> Journal:
    if journal := store.journal(unicodedata.normalize("NFC", id_)):
        return journal
    if not (known := list(store.keys())):
        raise BadInput(f"there is no evaluation in {store.name}; run one, or give --store")
    nearest = get_close_matches(id_, known, n=MAX_IDS_SHOWN, cutoff=0)
    raise BadInput(
        f"there is no evaluation {id_!r} in {store.name}; "
        f"give the id from its file, such as {', '.join(map(repr, nearest))}"
    )


@contextmanager
def naming_the_journal(journal: Journal) -> Iterator[None]:
    try:
        yield
    except Incomplete:
        raise  # it has a cure of its own
    except UnsoundJournal as error:
        raise UnsoundJournal(
            f"the journal of {journal.id!r} is not sound: {error}. Restore the store from a copy."
        ) from error


def attempt_at(journal: Journal, seq: int) -> Attempt:
    if not isinstance(event := journal.event(seq), Attempt):
        raise BadInput(f"no ATTEMPT has seq {seq}; `biorig attempts` lists them")
    return event


def is_being_run(journal: Journal) -> bool:
    return journal.store.is_claimed(of_evaluation(journal.id))


def as_it_stands(status: Status, journal: Journal) -> Status:
    """A journal that says "running" is paused if no process holds its claim."""
    if status.state is State.RUNNING and not is_being_run(journal):
        return replace(status, state=State.PAUSED, state_reason="the program was interrupted")
    return status


def status(id_: str, store: StoreLike = DEFAULT_STORE) -> Status:
    with Store(store) as opened:
        journal = journal_of(opened, id_)
        found = with_the_store(status_of(journal, *journal.summary()), journal)
        return with_the_vault(found, journal)


def status_of(
    journal: Journal,
    cached: Status | None,
    seq: int,
    derive: Callable[[Journal], Status] | None = None,
) -> Status:
    """From its summary, where that will do. People appear as pseudonyms."""
    # While a run goes on, the cache is at most a moment behind it.
    if not cached or not (cached.seq == seq or (cached.seq < seq and is_being_run(journal))):
        cached = (derive or _derived)(journal)
    return as_it_stands(cached, journal)


def with_the_store(found: Status, journal: Journal) -> Status:
    """Adds the TOE's other evaluations, and who authorised the latest report."""
    issued = journal.event(max(reports.issued(journal), default=0))
    return replace(
        found,
        other_evaluations=not_passed(others_of(journal)),
        authorised_by=issued.by.act() if isinstance(issued, Issued) else None,
    )


def others_of(journal: Journal) -> dict[str, Brief | None]:
    """Returns how each other evaluation of its TOE stands, or None where it cannot be read."""
    store, same = journal.store, of_the_same_toe(journal)
    found: dict[str, Brief | None] = dict.fromkeys(same)
    keys = [key for key in same.values() if key]
    for summary in summaries.read(store, keys) if keys else ():
        with suppress(CannotWork):  # it stays listed, since it could hide a FAIL
            found[summary.id] = summary.brief or _in_brief(store, summary)
    return found


def _in_brief(store: Store, summary: summaries.Summary) -> Brief:
    found = status_of(Journal(store, summary.key, summary.id), summary.status, summary.seq)
    return convert(found, Brief, from_attributes=True)


def not_passed(others: Mapping[str, Brief | None]) -> list[OtherEvaluation]:
    return [
        OtherEvaluation(id_, *((other.state, other.verdict) if other else (None, None)))
        for id_, other in others.items()
        if not (other and other.state is State.FINISHED and other.verdict is Verdict.PASS)
    ]


def with_the_vault(found: Status, journal: Journal) -> Status:
    if may_name_people(found):
        seqs = [found.state_seq or 0, *(ruled.seq for ruled in found.ruled_points)]
        ids = crew_ids(journal.store.particulars(journal))
        with naming_the_journal(journal):
            return with_crew_ids(found, ids, notes.read(journal, seqs))
    return found


def _derived(journal: Journal) -> Status:
    # Imported here, so that a status from the cache loads no profile schema.
    from biorig.method.verdict.product import judge
    from biorig.store.journal.replay import fold

    with naming_the_journal(journal):
        return journal.cached(judge(fold(journal)))


def attempts(id_: str, store: StoreLike = DEFAULT_STORE) -> Iterator[AttemptRecord]:
    """Every ATTEMPT in the order made, VOIDs and enrolments included."""
    with Store(store) as opened:
        journal = journal_of(opened, id_)
        ids, simulated = crew_ids(opened.particulars(journal)), False
        with naming_the_journal(journal):
            withdrawals = {event.seq: (at, event) for at, event in journal.find(Withdrawn)}
            kept = notes.read(journal)
            for seq, event in journal.read():
                if isinstance(event, Created):
                    created, simulated = event, event.traits.simulated
                elif isinstance(event, Attempt):
                    record = record_of(seq, event, ids, created, simulated, kept.get(seq))
                    if seq in withdrawals:
                        at, by = withdrawals[seq]
                        record = as_withdrawn(record, by, ids, kept.get(at))
                    yield record
                elif isinstance(event, Opened):
                    simulated |= event.simulated
