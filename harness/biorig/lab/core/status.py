"""An evaluation's status: from its summary where that is current, and otherwise from its fold."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from msgspec import convert

from biorig.errors import CannotWork
from biorig.lab.core.attempt_record import crew_ids, may_name_people, with_crew_ids
from biorig.lab.core.same_toe import of_the_same_toe
from biorig.lab.core.stored import StoredEvaluation
from biorig.method.events import Issued
from biorig.method.status import OtherEvaluation, Status
from biorig.method.vocabulary import State, Verdict
from biorig.store.journal import notes, reports, summaries
from biorig.store.journal.summaries import Brief


def status(stored: StoredEvaluation, named: bool = True) -> Status:
    """Returns the whole status. Unless `named`, it has pseudonyms and no notes."""
    found = with_context(current(stored), stored)
    if not (named and may_name_people(found)):
        return found
    seqs = [found.state_seq or 0, *(ruled.seq for ruled in found.ruled_points)]
    with stored.journal() as journal:
        ids = crew_ids(journal.particulars())
        return with_crew_ids(found, ids, notes.read(journal, seqs))


def current(stored: StoredEvaluation, summary: summaries.Summary | None = None) -> Status:
    """Returns the status that its own journal gives. `summary` saves reading that again."""
    summary = summary or summaries.read(stored.store, [stored.key])[0]
    found, seq = summary.status, summary.seq
    # While a sitting goes on, the summary is at most a moment behind it.
    if not found or not (found.seq == seq or (found.seq < seq and stored.is_claimed())):
        from biorig.method.verdict.product import judge  # with the profile's schema

        with stored.folded() as fold:
            found = fold.journal.cached(judge(fold.evaluation))
    return paused_if_dead(found, stored)


def paused_if_dead(found: Status, stored: StoredEvaluation) -> Status:
    """Returns the status as paused if it says "running" and no process holds the claim."""
    if found.state is State.RUNNING and not stored.is_claimed():
        return replace(found, state=State.PAUSED, state_reason="the program was interrupted")
    return found


def with_context(found: Status, stored: StoredEvaluation) -> Status:
    """Returns the status with the TOE's other evaluations, and who authorised the last report."""
    with stored.journal() as journal:
        issued = journal.event(max(reports.issued(journal), default=0))
    return replace(
        found,
        other_evaluations=not_passed(others_of(stored)),
        authorised_by=issued.by.act() if isinstance(issued, Issued) else None,
    )


def others_of(stored: StoredEvaluation) -> dict[str, Brief | None]:
    """Returns how each other evaluation of its TOE stands, or None where it cannot be read."""
    store, same = stored.store, of_the_same_toe(stored.store, stored.id)
    found: dict[str, Brief | None] = dict.fromkeys(same)
    keys = [key for key in same.values() if key]
    for summary in summaries.read(store, keys) if keys else ():
        other = StoredEvaluation(store, summary.key, summary.id)
        with suppress(CannotWork):  # it stays listed, since it could hide a FAIL
            found[other.id] = summary.brief or convert(
                current(other, summary), Brief, from_attributes=True
            )
    return found


def not_passed(others: Mapping[str, Brief | None]) -> list[OtherEvaluation]:
    """Returns those that have not finished with a PASS."""
    return [
        OtherEvaluation(id_, *((other.state, other.verdict) if other else (None, None)))
        for id_, other in others.items()
        if not (other and other.state is State.FINISHED and other.verdict is Verdict.PASS)
    ]
