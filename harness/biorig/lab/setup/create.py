"""Creating an evaluation, once: its first events and its crew, in one commit."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from biorig.errors import Argument, BadInput, BiorigError, NotAllowed
from biorig.lab import DEFAULT_STORE
from biorig.lab.core.descriptions import job_of
from biorig.lab.core.groups import grouping
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.status import current
from biorig.lab.core.stored import Evaluations
from biorig.lab.setup.additions import FileComparison, freeze
from biorig.lab.setup.load import Setup
from biorig.method.events import Actor, Event
from biorig.method.fold.apply import apply
from biorig.method.job import is_same_customer
from biorig.method.state.evaluation import EvaluationState
from biorig.method.status import Source
from biorig.method.verdict.product import judge
from biorig.store.journal.create import create_journal
from biorig.store.journal.journal import Journal
from biorig.store.journal.notes import Notebook
from biorig.store.store import Store


class NewEvaluation:
    """An evaluation that is checked and is not stored yet. Making one writes nothing."""

    def __init__(self, store: Store, setup: Setup, by: Actor, source: Source | None = None) -> None:
        self._store, self._setup = store, setup
        refuse_unless_new(store, setup)
        if not source:  # a table with too few people is judged as short
            setup.refuse_too_few()
            setup.refuse_bad_corpora()
        setup.refuse_damaged_pictures()
        created, crew = freeze(setup, by)
        created = replace(created, source=source)
        self.evaluation, self.notebook = EvaluationState(created), Notebook()
        self.who = {entry.pseudonym: entry.particulars for entry in crew}
        comparison = FileComparison(setup, self.evaluation, self.who)
        additions = comparison.additions(self.notebook, by)  # such as the job, and the order
        for event in additions.events:
            apply(self.evaluation, event)
        self.who |= {entry.pseudonym: entry.particulars for entry in additions.entries}
        self._events: list[Event] = [created, *additions.events]
        self._entries = crew + additions.entries
        for grouped in grouping(self.evaluation, self.who, by):
            self.note(grouped)

    def note(self, event: Event) -> None:
        """Applies a further event, which is stored with the first ones."""
        apply(self.evaluation, event)
        self._events.append(event)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Takes its claim, which `write` needs."""
        with self._store.claim_evaluation(self._setup.file.id):
            refuse_unless_new(self._store, self._setup)
            yield

    def write(self) -> Loaded:
        """Stores it, in one commit."""
        status = judge(self.evaluation)
        journal = create_journal(self._store, self._events, status, self._entries, self.notebook)
        loaded = Loaded(journal, self.evaluation, self.who, self.notebook)
        # Only now are there keys to seal pictures under.
        if self._setup.follow_illustrations(loaded, self.evaluation.created.by):
            loaded.recorder.commit_blocking()
        return loaded


def refuse_unless_new(store: Store, setup: Setup) -> None:
    """Raises BadInput if the store has the evaluation's id already, or no fit baseline."""
    if Journal.named(store, id_ := setup.file.id):
        words = f"there is already an evaluation {id_!r}; choose another id"
        raise setup.refusal("id", words, kind=NotAllowed)
    if not (baseline := setup.file.baseline):
        return
    if not (earlier := Journal.named(store, baseline)):
        words = f"the store has no {baseline!r} for a baseline; give an earlier id"
        raise setup.refusal("baseline", words)
    if not is_same_customer(job_of(earlier).customer, setup.file.job.customer):
        raise setup.refusal(
            "baseline",
            f"the baseline {baseline!r} does not have this evaluation's customer, and the evidence "
            "would name it; leave it out, or give both the same customer",
        )


def refuse_second_start(setup: Setup) -> None:
    """Raises BadInput if the evaluation has begun in a default store around its file."""
    for store in (folder / DEFAULT_STORE for folder in setup.path.resolve().parents):
        if _has_begun_in(store, setup):
            raise BadInput(
                f"{setup.file.id!r} has begun in {store}, and would begin again in this folder. "
                "To go on, give ",
                Argument("store"),
                f" {store}; to begin again, give ",
                Argument("store"),
                f" {DEFAULT_STORE}",
            )


def _has_begun_in(store: Path, setup: Setup) -> bool:
    """Whether that store has it. TESTs are never taken away, so one with others is another."""
    try:
        with Store(store) as opened:
            begun = current(Evaluations(opened)[setup.file.id])
    except (BiorigError, OSError):  # no such store or id, or it is somebody else's
        return False
    profile = setup.profile
    ids = {test.id for test in profile.test} | {test.id for test in profile.technology_test}
    return all(test.id in ids for test in begun.tests)
