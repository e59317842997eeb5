"""Running, resuming and aborting an evaluation."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from biorig.errors import BadInput, CannotWork, NotAllowed
from biorig.lab import DEFAULT_STORE
from biorig.lab.change.revision import take
from biorig.lab.core.attempt_record import AttemptRecord, record_of, with_crew_ids
from biorig.lab.core.loader import Loaded, holding
from biorig.lab.core.pseudonyms import Names, one_of
from biorig.lab.core.reasons import Why, actor, named
from biorig.lab.core.status import journal_of, with_the_store
from biorig.lab.run.connect import bench_for_removals, connect, open_for
from biorig.lab.setup.additions import Comparison
from biorig.lab.setup.bench import rewire
from biorig.lab.setup.frozen import freeze, refuse_changes
from biorig.lab.setup.load import Setup, load
from biorig.method.events import Aborted, Actor, Attempt, Event
from biorig.method.fold.apply import apply
from biorig.method.profile.profile import Profile
from biorig.method.state.evaluation import EvaluationState
from biorig.method.status import Status
from biorig.method.verdict.product import judge
from biorig.method.vocabulary import Cause, State
from biorig.plugin import BenchFault
from biorig.runner.bench.bench import Bench
from biorig.runner.control import Control
from biorig.runner.options import Visit
from biorig.runner.recorder import Recorder, now
from biorig.runner.run import Run
from biorig.runner.steps.measurement import person_in
from biorig.store.store import Store, StoreLike
from biorig.store.vault.notes import Notebook
from biorig.store.vault.vault import Entry

__all__ = ["Control", "Listener", "abort", "run"]

MAX_PRACTICE = 100


@dataclass(frozen=True)
class Listener:
    """Told of a result only once it is on disk."""

    on_attempt: Callable[[AttemptRecord], None] | None = None
    on_status: Callable[[Status], None] | None = None  # a few times a second at most
    on_caution: Callable[[str], None] | None = None  # before a new evaluation starts


async def run(
    file: str | Path | Setup,
    store: StoreLike = DEFAULT_STORE,
    *,
    by: str | None = None,
    role: str = "tester",
    present: Sequence[str] | None = None,
    practice: int = 0,
    attacker: str | None = None,
    conditions: Mapping[str, str] | None = None,
    control: Control | None = None,
    listener: Listener | None = None,
    forget_lost: bool = False,
) -> Status:
    """Runs an evaluation, or resumes it if the store knows its id, until it ends or pauses.

    With `present`, it runs only what is due for those people.
    """
    setup = file if isinstance(file, Setup) else load(Path(file))
    tester, listener = actor(by, role), listener or Listener()
    visit = visit_of(tester, setup.profile, practice, attacker, conditions or {}, forget_lost)
    async with AsyncExitStack() as stack:
        opened = stack.enter_context(Store(store))
        bench = Bench(setup.wiring.adapter, control or Control(), setup.wiring.witness)
        if journal := opened.journal(setup.file.id):
            record = stack.enter_context(holding(journal))
            recorder = _catch_up(setup.as_begun(record.evaluation.profile), record, tester)
            people = None if present is None else record.names.people(present)
            await recorder.commit()
            connect(stack, bench, setup.wiring, opened.simulator_memory(journal.id))
        else:
            record, people = await _begin(stack, setup, opened, bench, tester, present)
            recorder = record.recorder()
            for caution in setup.cautions if listener.on_caution else ():
                assert listener.on_caution
                listener.on_caution(caution)
        visit = replace(visit, present=people, technology_setup=setup.technology_setup)
        return with_the_store(await drive(record, recorder, bench, visit, listener), record.journal)


def visit_of(
    tester: Actor,
    profile: Profile,
    practice: int,
    attacker: str | None,
    conditions: Mapping[str, str],
    forget_lost: bool,
) -> Visit:
    if not 0 <= practice <= MAX_PRACTICE:
        raise BadInput(f"--practice: give a number from 0 to {MAX_PRACTICE}")
    settings = (setting for test in profile.test for setting in test.settings)
    known = {condition.name.lower() for setting in settings for condition in setting.conditions}
    measured = {one_of("condition", name, known): str(value) for name, value in conditions.items()}
    attacker = None if attacker is None else named("--attacker", attacker)
    return Visit(tester, None, practice, attacker, measured, forget_lost)


def with_pseudonyms(visit: Visit, record: Loaded) -> Visit:
    """Returns it with a pseudonym where the ATTACKER, or a condition's value, is of the crew."""
    pseudonym_of, tests = record.names.pseudonym_of, record.evaluation.profile.test
    asked = (each for test in tests for setting in test.settings for each in setting.conditions)
    bounded = {condition.name.lower() for condition in asked if condition.allowed}
    conditions = {
        name: value if name in bounded else person_in(value, pseudonym_of) or value
        for name, value in visit.conditions.items()
    }
    attacker = visit.attacker and (pseudonym_of(visit.attacker) or visit.attacker)
    return replace(visit, attacker=attacker, conditions=conditions)


def _catch_up(setup: Setup, record: Loaded, tester: Actor) -> Recorder:
    """Consents and ARTEFACTs follow their tables. Whatever else is new takes an evaluator."""
    news = Comparison(setup, record.evaluation, record.who).news(record.notebook, tester)
    cure = "An evaluator can record that with `biorig amend`."
    if record.evaluation.roster.erased:
        cure += " If a row is that of someone who was erased, delete it."
    refuse_changes(setup.path, setup.file.id, news.substantial, cure)
    recorder = record.recorder()
    if record.evaluation.state is not State.ABORTED:
        take(news, record, recorder)
    return recorder


def first_events(
    setup: Setup, store: Store, by: Actor
) -> tuple[list[Event], EvaluationState, list[Entry], Notebook]:
    """With the state after them, the vault's entries and their notes. Nothing is written."""
    setup.refuse_too_few()
    if (baseline := setup.file.baseline) and not store.journal(baseline):
        raise BadInput(f"{setup.path}: baseline: the store has no {baseline!r}; give an earlier id")
    created, entries = freeze(setup, by)
    evaluation, who = EvaluationState(created), {e.pseudonym: e.particulars for e in entries}
    notebook = Notebook()
    news = Comparison(setup, evaluation, who).news(notebook, by)  # the order, and the register
    for event in news.events:
        apply(evaluation, event)
    return [created, *news.events], evaluation, entries + news.entries, notebook


async def _begin(
    stack: AsyncExitStack,
    setup: Setup,
    store: Store,
    bench: Bench,
    tester: Actor,
    present: Sequence[str] | None,
) -> tuple[Loaded, tuple[str, ...] | None]:
    events, evaluation, entries, notebook = first_events(setup, store, tester)
    id_, who = setup.file.id, {entry.pseudonym: entry.particulars for entry in entries}
    people = None if present is None else Names(evaluation, who).people(present)
    # The device comes first, so that a missing or busy port leaves nothing behind.
    connect(stack, bench, setup.wiring, store.simulator_memory(id_))
    await open_for(evaluation, bench)
    store.make()
    stack.enter_context(store.claim_evaluation(id_))
    journal = store.create(events, judge(evaluation), entries, notebook)
    return Loaded(journal, evaluation, who, notebook), people


async def abort(
    file: str | Path,
    store: StoreLike = DEFAULT_STORE,
    *,
    reason: str,
    by: str | None = None,
    role: str = "tester",
    cause: str | None = None,
    control: Control | None = None,
    forget_lost: bool = False,
) -> Status:
    """Ends an evaluation for good, and removes its references from the TOE."""
    path, control, why = Path(file), control or Control(), Why(reason, by, role, cause)
    visit = Visit(why.actor, forget_lost=forget_lost)
    id_, wiring = rewire(path)
    async with AsyncExitStack() as stack:
        opened = stack.enter_context(Store(store))
        record = stack.enter_context(holding(journal_of(opened, id_)))
        evaluation = record.evaluation
        control.abort(why.note, why.cause_or(Cause.OTHER))
        if evaluation.has_ended and not judge(evaluation).enrolment.still_held:
            raise BadInput(f"{path}: {id_!r} is already {evaluation.state}; nothing to abort")
        bench = bench_for_removals(stack, path, wiring, record, control)
        try:
            status = await drive(record, record.recorder(), bench, visit, Listener())
        except BenchFault as fault:
            raise CannotWork(
                f"{id_!r} is {evaluation.state}, but its references are still on the TOE: "
                f"{fault}. Give the same command again to remove them."
            ) from fault
        return with_the_store(status, record.journal)


async def record_abort(id_: str, store: StoreLike, *, why: Why) -> None:
    """Ends it at once, where its bench may be busy. The next sitting removes its references."""
    with Store(store) as opened, holding(journal_of(opened, id_)) as record:
        evaluation, recorder = record.evaluation, record.recorder()
        NotAllowed.unless(not evaluation.has_ended, f"{id_!r} is already {evaluation.state}")
        recorder.note(Aborted(now(), **why.stamp(record)))
        await recorder.commit()


async def drive(
    record: Loaded, recorder: Recorder, bench: Bench, visit: Visit, listener: Listener
) -> Status:
    evaluation, ids, notes = record.evaluation, record.ids, record.notebook.kept
    visit = replace(visit, attacker=visit.attacker or visit.by.name)
    visit = replace(with_pseudonyms(visit, record), pseudonym_of=record.names.pseudonym_of)

    def on_attempt(seq: int, attempt: Attempt) -> None:
        if listener.on_attempt:
            listener.on_attempt(
                record_of(
                    seq, attempt, ids, evaluation.created, evaluation.simulated, notes.get(seq)
                )
            )

    def on_status(status: Status) -> None:
        if listener.on_status:
            listener.on_status(with_crew_ids(status, ids, notes))

    await Run(recorder, bench, visit, ids, on_attempt, on_status).drive()
    return record.status()
