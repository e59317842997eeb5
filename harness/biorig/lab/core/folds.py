"""A store that keeps evaluations folded, for a program that reads them again and again."""

from array import array
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock, RLock
from typing import NamedTuple

from biorig.errors import BiorigError
from biorig.lab.core.status import journal_of, naming_the_journal
from biorig.method.events import (
    Amendment,
    Attempt,
    Event,
    Issued,
    Reviewed,
    Struck,
    Withdrawn,
    note_of,
)
from biorig.method.fold.apply import apply
from biorig.method.log import Entry, Log
from biorig.method.state.evaluation import EvaluationState
from biorig.method.vocabulary import Outcome, Role
from biorig.store.journal.journal import Journal
from biorig.store.journal.replay import replay
from biorig.store.store import Store, StoreLike
from biorig.store.vault import notes
from biorig.store.vault.vault import Particulars

MAX_KEPT = 64


class Kind(NamedTuple):
    """What ATTEMPTs can be picked by."""

    test: str
    setting: str
    subject: str
    role: Role
    outcome: Outcome


class Fold:
    """One evaluation's state, with its log and an index of its ATTEMPTs."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.entries: list[Entry] = []
        self.withdrawals: dict[int, tuple[int, Withdrawn]] = {}  # by their ATTEMPT's seq
        self.issues: list[tuple[int, Issued]] = []
        self.kinds: dict[Kind, int] = {}
        self.seqs = array("l")  # of the ATTEMPTs
        self.kind_of = array("l")  # of each of those, as its number in `kinds`
        self._log = Log()
        for evaluation, event in replay(journal):
            self.evaluation: EvaluationState = evaluation
            self._note(evaluation.seq, event)
        self._head = journal.head
        self.who: dict[str, Particulars] = journal.store.particulars(journal)
        self.notes = notes.read(journal)

    def catch_up(self, is_applied: bool = False) -> bool:
        """Whether the state is now that of the journal."""
        assert self._head
        was_amended, noted = False, []
        for seq, event in self.journal.read(self._head):
            if not is_applied:
                apply(self.evaluation, event)
            self._note(seq, event)
            was_amended |= isinstance(event, Amendment) and not isinstance(event, Reviewed)
            if note_of(event):
                noted.append(seq)
            for struck in event.notes if isinstance(event, Struck) else ():
                self.notes.pop(struck, None)
        self.notes |= notes.read(self.journal, noted)
        self._head = self.journal.head
        if was_amended:
            self.who = self.journal.store.particulars(self.journal)
        return self._head is not None and self._head.seq == self.evaluation.seq

    def _note(self, seq: int, event: Event) -> None:
        if entry := self._log.entry(event):
            self.entries.append(entry)
        if isinstance(event, Attempt):
            place = event.place
            kind = Kind(place.test, place.setting, place.subject, place.role, event.outcome)
            self.seqs.append(seq)
            self.kind_of.append(self.kinds.setdefault(kind, len(self.kinds)))
        elif isinstance(event, Withdrawn):
            self.withdrawals[event.seq] = seq, event
        elif isinstance(event, Issued):
            self.issues.append((seq, event))


class _Slot:
    def __init__(self) -> None:
        self.lock = RLock()
        self.fold: Fold | None = None


class FoldingStore(Store):
    """Reading costs only what was appended since. Threads take turns at each evaluation."""

    def __init__(self, location: StoreLike) -> None:
        super().__init__(location)
        self._slots: OrderedDict[str, _Slot] = OrderedDict()
        self._slots_lock = Lock()

    @contextmanager
    def folded(self, id_: str) -> Iterator[Fold]:
        """The fold is shared: change nothing in it, and keep nothing of it."""
        with (slot := self._slot(id_)).lock:
            slot.fold = self._take(slot, id_)
            yield slot.fold

    @contextmanager
    def lent(self, id_: str) -> Iterator[Fold]:
        """To whoever holds the claim, to apply events and append them. Readers wait meanwhile."""
        with (slot := self._slot(id_)).lock:
            fold = self._take(slot, id_)
            try:
                yield fold
            finally:
                # One that has an event which did not reach the disk is not kept.
                with suppress(BiorigError):
                    slot.fold = fold if fold.catch_up(is_applied=True) else None

    def keeps(self, id_: str) -> bool:
        """Whether `folded` would be quick."""
        return bool((slot := self._slots.get(id_)) and slot.fold)

    def _slot(self, id_: str) -> _Slot:
        with self._slots_lock:
            slot = self._slots.setdefault(id_, _Slot())
            self._slots.move_to_end(id_)
            if len(self._slots) > MAX_KEPT:
                self._slots.popitem(last=False)
        return slot

    def _take(self, slot: _Slot, id_: str) -> Fold:
        fold, slot.fold = slot.fold, None  # one that fails to catch up is not kept
        journal = fold.journal if fold else journal_of(self, id_)
        with naming_the_journal(journal):
            if fold:
                fold.catch_up()
            return fold or Fold(journal)
