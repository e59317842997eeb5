"""Running a sitting, and the two ways to come to one from an evaluation's file: run and abort."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from biorig.errors import BadInput, CannotWork, NotAllowed
from biorig.lab.change.amendments import Abort
from biorig.lab.core.attempt_record import AttemptRecord, with_crew_ids
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.pseudonyms import Pseudonyms, one_of
from biorig.lab.core.reasons import Why, named
from biorig.lab.core.status import with_context
from biorig.lab.core.stored import Evaluations, StoredEvaluation
from biorig.lab.run.connect import bench_for_removals, connect, open_for
from biorig.lab.run.exploring import aimed
from biorig.lab.setup.additions import FileComparison, refuse_changes
from biorig.lab.setup.create import NewEvaluation
from biorig.lab.setup.load import Setup
from biorig.method.authority import CLOSED
from biorig.method.events import Actor, Attempt
from biorig.method.profile.profile import Profile
from biorig.method.status import Status
from biorig.method.verdict.product import judge
from biorig.method.vocabulary import State
from biorig.plugin import BenchFault, OwnerThread
from biorig.plugin.algorithm import spare_processes
from biorig.plugin.faults import abandon
from biorig.runner.bench import Bench
from biorig.runner.control import Beginning, Control, SittingOptions
from biorig.runner.measurement import person_in
from biorig.runner.run import Run
from biorig.runner.technology.setup import TechnologySetup

MAX_PRACTICE = 100
LOOK_EVERY_S = 0.1


@dataclass(frozen=True)
class Listener:
    """The functions that a sitting calls as it goes. A result is told only once it is on disk."""

    on_attempt: Callable[[AttemptRecord], None] | None = None
    on_status: Callable[[Status], None] | None = None  # a few times a second at most
    on_caution: Callable[[str], None] | None = None  # before the first sitting, or of new ARTEFACTs


def resolved(options: SittingOptions, profile: Profile, crew: Pseudonyms) -> SittingOptions:
    """Returns the options checked, and with a pseudonym wherever they name one of the crew."""
    if not 0 <= options.practice <= MAX_PRACTICE:
        raise BadInput(f"give a number from 0 to {MAX_PRACTICE}", field="practice")
    asked = [c for test in profile.test for setting in test.settings for c in setting.conditions]
    known = {condition.name.lower() for condition in asked}
    bounded = {condition.name.lower() for condition in asked if condition.allowed}
    given = {one_of("condition", name, known): str(v) for name, v in options.conditions.items()}
    attacker = None if options.attacker is None else named("attacker", options.attacker)
    return replace(
        options,
        present=None if options.present is None else crew.people(options.present),
        attacker=attacker and (crew.pseudonym_of(attacker) or attacker),
        conditions={
            name: value if name in bounded else person_in(value, crew.pseudonym_of) or value
            for name, value in given.items()
        },
    )


async def sit(
    loaded: Loaded,
    bench: Bench,
    by: Actor,
    options: SittingOptions,
    technology_setup: TechnologySetup | None = None,
    listener: Listener | None = None,
    beginning: Beginning = Beginning.ASKED,
) -> Status:
    """Runs one sitting, until the evaluation ends or pauses.

    The caller holds the claim, has connected the bench, and has `resolved` the options.
    """
    evaluation, records, listener = loaded.evaluation, loaded.records(), listener or Listener()
    pseudonym_of, attacker = loaded.pseudonyms.pseudonym_of, options.attacker
    options = replace(options, attacker=attacker and (pseudonym_of(attacker) or attacker))

    def on_attempt(seq: int, attempt: Attempt) -> None:
        if listener.on_attempt:
            listener.on_attempt(records.build(seq, attempt, evaluation.simulated))

    def on_status(status: Status) -> None:
        if listener.on_status:
            listener.on_status(with_crew_ids(status, records.ids, records.notes))

    await loaded.recorder.commit()
    if evaluation.state is State.READY and not (bench.identity or bench.control.aborting):
        await open_for(evaluation, bench)
    technology_setup = technology_setup or TechnologySetup()
    sitting = Run(
        loaded.recorder, bench, by, options, technology_setup, records.ids, pseudonym_of, beginning
    )
    await sitting.drive(on_attempt, on_status)
    return loaded.status()


async def run(
    evaluations: Evaluations,
    setup: Setup,
    by: Actor,
    options: SittingOptions | None = None,
    control: Control | None = None,
    listener: Listener | None = None,
) -> Status:
    """Runs a sitting of the evaluation that the files define, which it creates if need be."""
    id_, store, wiring = setup.file.id, evaluations.store, setup.wiring
    options, listener = options or SittingOptions(), listener or Listener()
    bench = Bench(wiring.adapter, control or Control(), wiring.witness)
    async with AsyncExitStack() as stack:
        if stored := evaluations.get(id_):
            loaded = stack.enter_context(stored.claimed())
            NotAllowed.unless(not loaded.evaluation.table, f"{id_!r} cannot run: {CLOSED}")
            cautions = _follow_tables(setup.as_begun(loaded.evaluation.profile), loaded, by)
            options = resolved(options, loaded.evaluation.profile, loaded.pseudonyms)
            options = aimed(
                options, loaded.evaluation, loaded.who, wiring.adapter.presenter.attended
            )
            if loaded.evaluation.state is State.READY:
                await _read_corpora(stack, setup, bench.control)
            await loaded.recorder.commit()
            connect(stack, bench, wiring, store.simulator_memory(id_))
        else:
            await _read_corpora(stack, setup, bench.control)
            cautions, new = [], NewEvaluation(store, setup, by)
            options = resolved(options, setup.profile, Pseudonyms(new.evaluation, new.who))
            options = aimed(options, new.evaluation, new.who, wiring.adapter.presenter.attended)
            # The device comes first, so that a missing or busy port leaves nothing behind.
            connect(stack, bench, wiring, store.simulator_memory(id_))
            await open_for(new.evaluation, bench)
            stack.enter_context(new.claimed())
            loaded = new.write()
        if listener.on_caution:
            is_first = loaded.evaluation.state is State.READY
            for caution in setup.cautions + setup.survey.cautions if is_first else cautions:
                listener.on_caution(caution)
        status = await sit(loaded, bench, by, options, setup.technology_setup, listener)
        return with_context(status, evaluations[id_])


async def _read_corpora(stack: AsyncExitStack, setup: Setup, control: Control) -> None:
    """Refuses a bad corpus before anything has begun. That may take long, so it can be stopped."""
    if not setup.profile.technology_test:
        return
    if not setup.profile.test:  # which would come first
        stack.enter_context(spare_processes(setup.technology_setup.early_processes))
    thread = OwnerThread("biorig-corpora")
    reading = thread.call(setup.refuse_bad_corpora)
    thread.stop()
    try:
        while not (await asyncio.wait([reading], timeout=LOOK_EVERY_S))[0]:
            if control.stopping.is_set():
                raise CannotWork(f"{control.reason}; nothing has begun")
        reading.result()
    finally:
        abandon(reading)


def _follow_tables(setup: Setup, loaded: Loaded, by: Actor) -> list[str]:
    """Records the files' consents, ARTEFACTs and pictures, and returns cautions about them.

    Anything else new is refused.
    """
    comparison = FileComparison(setup, loaded.evaluation, loaded.who, loaded.journal)
    additions = comparison.additions(loaded.notebook, by)
    cure = "An evaluator can record that with `biorig amend`."
    if loaded.evaluation.roster.erased:
        cure += " If a row is that of someone who was erased, delete it."
    refuse_changes(setup.path, setup.file.id, additions.substantial, cure)
    if loaded.evaluation.state is not State.ABORTED:
        additions.stage(loaded)
    setup.follow_illustrations(loaded, by)
    return additions.cautions


async def abort(
    stored: StoredEvaluation, file: Path, why: Why, control: Control | None, forget_lost: bool
) -> Status:
    """Ends an evaluation for good, and removes its references from the TOE."""
    async with AsyncExitStack() as stack:
        loaded = stack.enter_context(stored.claimed())
        evaluation = loaded.evaluation
        if not evaluation.has_ended:
            Abort().stage(loaded, why)  # written only once the bench is found to be its own
        elif not judge(evaluation).enrolment.still_held:
            raise BadInput(f"{file}: {stored.id!r} is already {evaluation.state}; nothing to abort")
        bench = bench_for_removals(stack, file, loaded, control)
        try:
            status = await sit(loaded, bench, why.actor, SittingOptions(forget_lost=forget_lost))
        except BenchFault as fault:
            raise CannotWork(
                f"{stored.id!r} is {evaluation.state}, but its references are still on the TOE: "
                f"{fault}. Give the same command again to remove them."
            ) from fault
        return with_context(status, stored)
