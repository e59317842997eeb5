"""An evaluation in memory: its folded state, with the crew's particulars and the notes."""

from array import array
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

from biorig.lab.core.attempt_record import RecordBuilder, crew_ids, with_crew_ids
from biorig.lab.core.pseudonyms import Pseudonyms
from biorig.method import events
from biorig.method.fold.apply import apply
from biorig.method.log import Entry, Log
from biorig.method.state.evaluation import EvaluationState
from biorig.method.status import Status
from biorig.method.verdict.product import judge
from biorig.method.vocabulary import Outcome, Role
from biorig.runner.recorder import Recorder
from biorig.store.journal import notes
from biorig.store.journal.journal import Journal
from biorig.store.journal.notes import Notebook
from biorig.store.journal.replay import fold, replay
from biorig.store.vault import Particulars


@dataclass
class Loaded:
    """An evaluation as a use case works on it."""

    journal: Journal
    evaluation: EvaluationState
    who: dict[str, Particulars]  # by pseudonym
    notebook: Notebook = field(default_factory=Notebook)

    @classmethod
    def read(cls, journal: Journal) -> Self:
        """Folds the whole journal, and opens its part of the vault."""
        evaluation, who = fold(journal), journal.particulars()
        return cls(journal, evaluation, who, Notebook(notes.read(journal)))

    @cached_property
    def pseudonyms(self) -> Pseudonyms:
        return Pseudonyms(self.evaluation, self.who)

    @cached_property
    def recorder(self) -> Recorder:
        """The journal's writer. Committing needs the claim, since it voids an unended ATTEMPT."""
        recorder = Recorder(self.evaluation, self.journal, self.notebook)
        recorder.void_interrupted()
        return recorder

    @property
    def ids(self) -> Mapping[str, str]:
        """The crew's ids, by pseudonym."""
        return crew_ids(self.who)

    def status(self) -> Status:
        return with_crew_ids(judge(self.evaluation), self.ids, self.notebook.kept)

    def records(self) -> RecordBuilder:
        """Returns what makes the records of ATTEMPTs that have just been made."""
        return RecordBuilder(self.evaluation.created, self.ids, self.notebook.kept)


class AttemptKey(NamedTuple):
    """What ATTEMPTs can be filtered by."""

    test: str
    setting: str
    subject: str
    role: Role
    outcome: Outcome
    false_match: bool


class CachedFold:
    """An evaluation's state, log and index of ATTEMPTs, which can catch up with its journal."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.entries: list[Entry] = []
        self.keys: dict[AttemptKey, int] = {}
        self.seqs = array("l")  # of the ATTEMPTs
        self.key_of = array("l")  # of each of those, as its number in `keys`
        self.trial_of = array("l")  # the number of each one's TRIAL
        self._log = Log()
        for evaluation, event in replay(journal):
            self.evaluation: EvaluationState = evaluation
            self._index(evaluation.seq, event)
        self._head = journal.head
        self.who: dict[str, Particulars] = journal.particulars()
        self.notes = notes.read(journal)

    def loaded(self) -> Loaded:
        return Loaded(self.journal, self.evaluation, self.who, Notebook(self.notes))

    def catch_up(self, is_applied: bool = False) -> bool:
        """Reads the events that were appended since. Returns whether the state now matches them.

        `is_applied` says that whoever appended them has applied them to this state already.
        """
        assert self._head
        was_amended, noted = False, []
        for seq, event in self.journal.read(self._head):
            if not is_applied:
                apply(self.evaluation, event)
            self._index(seq, event)
            if isinstance(event, events.Amendment) and not isinstance(event, events.Reviewed):
                was_amended = True
            if events.note_of(event):
                noted.append(seq)
            for struck in event.notes if isinstance(event, events.Struck) else ():
                self.notes.pop(struck, None)
        self.notes |= notes.read(self.journal, noted)
        self._head = self.journal.head
        if was_amended:
            self.who = self.journal.particulars()
        return self._head is not None and self._head.seq == self.evaluation.seq

    def _index(self, seq: int, event: events.Event) -> None:
        if entry := self._log.entry(event):
            self.entries.append(entry)
        if isinstance(event, events.Attempt):
            place, facts = event.place, (event.outcome, event.false_match)
            key = AttemptKey(place.test, place.setting, place.subject, place.role, *facts)
            self.seqs.append(seq)
            self.key_of.append(self.keys.setdefault(key, len(self.keys)))
            self.trial_of.append(place.trial)
