"""Striking notes out: from the store, and through their keys from every backup."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from biorig.errors import BadInput, CommandHint
from biorig.lab.change.submit import Change
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.notes import strike_out, with_copies
from biorig.lab.core.reasons import Why
from biorig.method.events import Issued
from biorig.method.vocabulary import Cause
from biorig.store import key_files
from biorig.store.journal import notes
from biorig.store.journal.inbox import Inbox
from biorig.store.journal.journal import Journal
from biorig.store.vault import beyond_reach, scrub

_SAVED = "the words in lists of ATTEMPTs, logs, notes and people's exports that were saved"


@dataclass(frozen=True)
class Striking:
    """What striking notes out has reached, and what it has not."""

    notes: list[int]  # by their event's seq
    failed: list[str]  # what biorig should have reached, and could not
    beyond_reach: list[str]  # what the lab must see to


@dataclass(frozen=True)
class Strike(Change[Striking]):
    """Deletes the notes of the events with those seqs for good. Their causes stay."""

    seqs: Sequence[int]

    def stage(self, loaded: Loaded, why: Why) -> Striking:
        journal, stamp = (
            loaded.journal,
            why.stamp(loaded.notebook, Cause.PRIVACY, needs_reason=False),
        )
        why.require_evaluator()
        if not self.seqs:
            raise BadInput("give the seq of an event", CommandHint("; `biorig log` lists them"))
        for seq in self.seqs:
            if seq not in loaded.notebook.kept:
                raise BadInput(
                    f"event {seq} has no note in the vault",
                    CommandHint("; `biorig log` lists the events"),
                    ". A reason that an earlier version wrote is in the journal for good",
                )
        chosen = with_copies(journal, self.seqs)
        strike_out(loaded.recorder, chosen, **stamp)
        for_the_lab = [*printed_in(journal, chosen), *beyond_reach(journal.store), _SAVED]
        return Striking(chosen, [], for_the_lab)

    def write(self, loaded: Loaded, why: Why) -> Striking:
        result, journal = self.stage(loaded, why), loaded.journal
        owners = [*notes.owners(journal, result.notes).values()]
        # The key files come first, so that a kill leaves it to be tried again.
        key_files.tell(journal.store, erased=owners)
        loaded.recorder.commit_blocking()
        clear_copies(journal, owners, result.failed, result.beyond_reach)
        return result


def clear_copies(
    journal: Journal, owners: Collection[str], failed: list[str], for_the_lab: list[str]
) -> None:
    """Removes the copies of keys that were just deleted, and adds to the lists what it missed."""
    Inbox(journal).clear()  # a sender who was killed leaves a message, with its notes
    for missed in key_files.tell(journal.store, erased=owners):  # a backup may have run meanwhile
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
