"""Running, resuming and aborting an evaluation."""

import getpass
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

from harness.errors import BadInput, CannotWork
from harness.files.evaluation import read_evaluation
from harness.lab import DEFAULT_STORE
from harness.lab.freezing import freeze, refuse_changes, refuse_differences
from harness.lab.records import AttemptRecord, crew_ids, record_of, with_crew_ids
from harness.lab.results import journal_of, naming_the_journal
from harness.lab.setup import Setup, load
from harness.lab.wiring import Wiring, wire
from harness.method.evaluation import Evaluation
from harness.method.events import Actor, Attempt
from harness.method.product import judge
from harness.method.readiness import references_needed
from harness.method.schema import clean_name
from harness.method.status import Status
from harness.ports import BenchFault, Pause
from harness.runner.bench import Bench
from harness.runner.control import Control
from harness.runner.run import Run
from harness.store import claims
from harness.store.journal import Journal
from harness.store.replay import fold
from harness.store.store import Store

__all__ = ["Control", "Listener", "abort", "run"]


@dataclass(frozen=True)
class Listener:
    """Told of a result only once it is on disk."""

    on_attempt: Callable[[AttemptRecord], None] | None = None
    on_status: Callable[[Status], None] | None = None  # a few times a second at most
    on_caution: Callable[[str], None] | None = None  # before a new evaluation starts


async def run(
    file: str | Path,
    store: str | Path = DEFAULT_STORE,
    *,
    by: str | None = None,
    control: Control | None = None,
    listener: Listener | None = None,
    forget_lost: bool = False,
) -> Status:
    """Runs an evaluation, or resumes it if the store knows its id, until it ends or pauses."""
    setup, actor, listener = load(Path(file)), _actor(by, "tester"), listener or Listener()
    async with AsyncExitStack() as stack:
        opened = stack.enter_context(Store(store))
        bench = Bench(setup.wiring.adapter, control or Control())
        if journal := opened.journal(setup.file.id):
            evaluation = _take_over(stack, journal)
            who = opened.particulars(journal)
            refuse_changes(setup, evaluation, who)
            _connect(stack, bench, setup.wiring, opened, setup.file.id)
        else:
            # The device comes first, so that a missing or busy port leaves nothing behind.
            _connect(stack, bench, setup.wiring, opened, setup.file.id)
            await _open_for(setup, bench)
            created, who = freeze(setup, actor)
            evaluation = Evaluation(created)
            opened.make()
            _claim(stack, opened, created.id)
            journal = opened.create(created, judge(evaluation), who)
            if listener.on_caution:
                for caution in setup.cautions:
                    listener.on_caution(caution)
        return await _drive(evaluation, journal, bench, crew_ids(who), actor, listener, forget_lost)


async def abort(
    file: str | Path,
    store: str | Path = DEFAULT_STORE,
    *,
    reason: str,
    by: str | None = None,
    control: Control | None = None,
    forget_lost: bool = False,
) -> Status:
    """Ends an evaluation for good, and removes its references from the TOE."""
    path, actor, control = Path(file), _actor(by, "evaluator"), control or Control()
    control.abort(_named("--reason", reason))
    definition = read_evaluation(path)
    wiring = wire(definition.bench, path)
    async with AsyncExitStack() as stack:
        opened = stack.enter_context(Store(store))
        journal = journal_of(opened, definition.id)
        evaluation = _take_over(stack, journal)
        if evaluation.has_ended and not judge(evaluation).enrolment.still_held:
            raise BadInput(
                f"{path}: {journal.id!r} is already {evaluation.state}; nothing to abort"
            )
        was = {"bench": evaluation.created.bench}
        refuse_differences(path, journal.id, was, {"bench": wiring.frozen})
        bench = Bench(wiring.adapter, control)
        _connect(stack, bench, wiring, opened, journal.id)
        ids = crew_ids(opened.particulars(journal))
        try:
            return await _drive(evaluation, journal, bench, ids, actor, Listener(), forget_lost)
        except BenchFault as fault:
            raise CannotWork(
                f"{journal.id!r} is {evaluation.state}, but its references are still on the TOE: "
                f"{fault}. Give the same command again to remove them."
            ) from fault


def _actor(name: str | None, role: str) -> Actor:
    try:
        return Actor(_named("--by", getpass.getuser() if name is None else name), role)
    except (KeyError, OSError):
        raise BadInput("this account has no login name; say who you are with --by") from None


def _named(option: str, text: str) -> str:
    try:
        return clean_name(text)
    except ValueError as error:
        raise BadInput(f"{option}: {error}") from None


def _claim(stack: AsyncExitStack, store: Store, id_: str) -> None:
    stack.enter_context(claims.claim(store.claim_file(id_), f"evaluation {id_!r}"))


def _take_over(stack: AsyncExitStack, journal: Journal) -> Evaluation:
    """Read only under the claim, so that an open intent is surely a dead process's."""
    _claim(stack, journal.store, journal.id)
    with naming_the_journal(journal):
        return fold(journal)


def _connect(stack: AsyncExitStack, bench: Bench, wiring: Wiring, store: Store, id_: str) -> None:
    if wiring.simulator:
        wiring.simulator.start(store.simulator_memory(id_))
        stack.callback(wiring.simulator.stop)
    elif device := wiring.adapter.device:
        stack.enter_context(claims.claim(claims.device_lock(device), f"the device {device}"))
    stack.push_async_callback(bench.close)


async def _open_for(setup: Setup, bench: Bench) -> None:
    try:
        room = (await bench.open()).room
    except Pause as pause:
        raise CannotWork(f"{pause}; the evaluation has not begun") from pause
    needed = references_needed(setup.profile, setup.members, setup.wiring.traits)
    if room is not None and room < needed:
        raise CannotWork(
            f"the TOE has room for {room} more references, and the plan needs {needed}; "
            "free some with the vendor's tool, or lower MIN_SUBJECTS"
        )


async def _drive(
    evaluation: Evaluation,
    journal: Journal,
    bench: Bench,
    ids: Mapping[str, str],
    by: Actor,
    listener: Listener,
    forget_lost: bool,
) -> Status:
    def on_attempt(seq: int, attempt: Attempt) -> None:
        if listener.on_attempt:
            listener.on_attempt(record_of(seq, attempt, ids, evaluation.simulated))

    def on_status(status: Status) -> None:
        if listener.on_status:
            listener.on_status(with_crew_ids(status, ids))

    await Run(
        evaluation,
        journal,
        bench,
        ids=ids,
        by=by,
        forget_lost=forget_lost,
        on_attempt=on_attempt,
        on_status=on_status,
    ).drive()
    return with_crew_ids(judge(evaluation), ids)
