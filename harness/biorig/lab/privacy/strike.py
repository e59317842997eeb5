"""Striking notes out: from the store, and through their keys from every backup."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from biorig.errors import BadInput, NotAllowed
from biorig.lab import DEFAULT_STORE
from biorig.lab.core.loader import Loaded, holding
from biorig.lab.core.notes import strike_out, with_copies
from biorig.lab.core.reasons import Why
from biorig.lab.core.status import journal_of
from biorig.method.events import Actor, Issued
from biorig.method.vocabulary import Cause, Staff
from biorig.store.erasure import beyond_reach, scrub
from biorig.store.journal.inbox import Inbox
from biorig.store.journal.journal import Journal
from biorig.store.store import Store, StoreLike
from biorig.store.vault import backup_key_files, notes

_SAVED = "the words in what was saved from `attempts`, `export`, `log` or `notes`"


@dataclass(frozen=True)
class Striking:
    notes: list[int]  # by their event's seq
    failed: list[str]  # what biorig should have reached, and could not
    beyond_reach: list[str]  # what the lab must see to


async def strike(
    id_: str, store: StoreLike = DEFAULT_STORE, *, seqs: Sequence[int], why: Why
) -> Striking:
    """Deletes the notes of those events for good. Their causes stay."""
    with Store(store) as opened, holding(journal_of(opened, id_)) as record:
        journal, stamp = record.journal, why.stamp(record, Cause.PRIVACY)
        chosen = to_strike(record, seqs, stamp["by"])
        result = Striking(chosen, [], [*printed_in(journal, chosen), *beyond_reach(opened)])
        result.beyond_reach.append(_SAVED)
        owners = [*notes.owners(journal, chosen).values()]
        backup_key_files.tell(
            opened, erased=owners
        )  # first, so that a kill leaves it to be tried again
        strike_out(recorder := record.recorder(), chosen, **stamp)
        await recorder.commit()
        clear_copies(journal, owners, result.failed, result.beyond_reach)
        return result


def to_strike(record: Loaded, seqs: Sequence[int], by: Actor) -> list[int]:
    """Returns those events, and the others that share their notes. Raises if it is refused."""
    NotAllowed.unless(by.role is Staff.EVALUATOR, "it takes an evaluator (--role evaluator)")
    if not seqs:
        raise BadInput("give the seq of an event; `biorig log` lists them")
    for seq in seqs:
        if seq not in record.notebook.kept:
            raise BadInput(
                f"event {seq} has no note in the vault; `biorig log` lists the events. "
                "A reason that an earlier version wrote is in the journal for good"
            )
    return with_copies(record.journal, seqs)


def clear_copies(
    journal: Journal, owners: Collection[str], failed: list[str], for_the_lab: list[str]
) -> None:
    """Removes the copies of keys that were just deleted, and adds to the lists what it missed."""
    Inbox(journal).clear()  # a sender who was killed leaves a letter, with its notes
    for missed in backup_key_files.tell(
        journal.store, erased=owners
    ):  # a backup may have run meanwhile
        (failed if missed.was_seen else for_the_lab).append(f"their key in {missed.in_words}")
    failed.extend(scrub(journal.store))


def printed_in(journal: Journal, seqs: Collection[int]) -> Iterator[str]:
    """Names the issued reports that print any of those events' notes."""
    for _, issued in journal.find(Issued):
        if printed := sorted({*issued.notes} & {*seqs}):
            which = f"which prints the notes of events {in_words(printed)}"
            yield f"the copies that were handed out of report {issued.report}, {which}"


def in_words(seqs: Iterable[int]) -> str:
    return ", ".join(map(str, seqs))
