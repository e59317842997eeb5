"""Getting an evaluation in hand: alone under its claim, or through whoever runs it."""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from biorig.errors import NotAllowed
from biorig.lab.core.attempt_record import AttemptRecord, crew_ids, record_of, with_crew_ids
from biorig.lab.core.folds import FoldingStore
from biorig.lab.core.pseudonyms import Names
from biorig.lab.core.status import is_being_run, journal_of, naming_the_journal, status
from biorig.method.authority import admit
from biorig.method.events import Attempt, Paused
from biorig.method.state.evaluation import EvaluationState
from biorig.method.status import Status
from biorig.method.verdict.product import judge
from biorig.runner.recorder import Recorder
from biorig.store.journal.inbox import Inbox, Request
from biorig.store.journal.journal import Journal
from biorig.store.journal.replay import fold
from biorig.store.store import Store, StoreLike
from biorig.store.vault import backup_key_files, notes
from biorig.store.vault.notes import Note, Notebook
from biorig.store.vault.vault import Particulars

POLL_S = 0.05


@dataclass
class Loaded:
    """An evaluation as its store has it."""

    journal: Journal
    evaluation: EvaluationState
    who: dict[str, Particulars]
    notebook: Notebook = field(default_factory=Notebook)

    @classmethod
    def read(cls, journal: Journal) -> "Loaded":
        with naming_the_journal(journal):
            evaluation, who = fold(journal), journal.store.particulars(journal)
            return cls(journal, evaluation, who, Notebook(notes.read(journal)))

    @cached_property
    def names(self) -> Names:
        return Names(self.evaluation, self.who)

    @property
    def ids(self) -> Mapping[str, str]:
        return crew_ids(self.who)

    def status(self) -> Status:
        return with_crew_ids(judge(self.evaluation), self.ids, self.notebook.kept)

    def attempt(self, seq: int, attempt: Attempt) -> AttemptRecord:
        created, note = self.evaluation.created, self.notebook.kept.get(seq)
        return record_of(seq, attempt, self.ids, created, self.evaluation.simulated, note)

    def recorder(self) -> Recorder:
        """Only under the claim, where an open intent is surely a dead process's."""
        recorder = Recorder(self.evaluation, self.journal, self.notebook)
        recorder.void_interrupted()
        return recorder


@contextmanager
def reading(id_: str, store: StoreLike) -> Iterator[Loaded]:
    """The record may be shared, so change nothing in it, and use it only within."""
    if isinstance(store, FoldingStore):
        with store.folded(id_) as fold:
            yield Loaded(fold.journal, fold.evaluation, fold.who, Notebook(fold.notes))
    else:
        with Store(store) as opened:
            yield Loaded.read(journal_of(opened, id_))


@contextmanager
def holding(journal: Journal) -> Iterator[Loaded]:
    with journal.store.claim_evaluation(journal.id):
        yield Loaded.read(journal)


@contextmanager
def _holding_briefly(journal: Journal, store: StoreLike) -> Iterator[Loaded]:
    """With the fold that the store keeps, if it keeps one."""
    if isinstance(store, FoldingStore):
        with store.claim_evaluation(journal.id), store.lent(journal.id) as fold:
            yield Loaded(fold.journal, fold.evaluation, fold.who, Notebook(fold.notes))
    else:
        with holding(journal) as record:
            yield record


Draft = Callable[[Loaded], Sequence[Request]]


async def submit(id_: str, store: StoreLike, draft: Draft) -> Status:
    """Returns once what was drafted is on disk. A run takes it when its ATTEMPT in hand ends."""
    with Store(store) as opened:
        journal = journal_of(opened, id_)
        while is_being_run(journal):
            with reading(id_, store) as record:
                requests = draft(record)
            if await _through_the_run(journal, requests, record.notebook.waiting):
                if people := backup_key_files.withdrawals(
                    requests
                ):  # the run may be on another computer
                    backup_key_files.tell_of_withdrawals(opened, people)
                return status(id_, store)
        with _holding_briefly(journal, store) as record:
            recorder = record.recorder()
            for request in draft(record):
                if isinstance(request, Paused):
                    raise NotAllowed(f"{id_!r} is not running")
                recorder.note(request, admit)
            await recorder.commit()
        return status(id_, store)


async def _through_the_run(
    journal: Journal, requests: Sequence[Request], their_notes: Mapping[str, Note]
) -> bool:
    """False if the run ended before it took them."""
    inbox = Inbox(journal)
    letter = inbox.post(requests, their_notes)
    try:
        while True:
            is_running = is_being_run(journal)  # asked first, so that a last answer is not missed
            if answer := inbox.answer_to(letter):
                raise NotAllowed(answer)
            if answer is not None or not is_running:
                return answer is not None
            await asyncio.sleep(POLL_S)
    except LookupError:
        return False
    finally:
        inbox.take_back(letter)
