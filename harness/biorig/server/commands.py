"""Starting, pausing, aborting and amending an evaluation that this server may be running."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from biorig.errors import BadInput, NotAllowed, NotFound, Unsettled
from biorig.lab.change import amendments, revision
from biorig.lab.core.loader import POLL_S, reading
from biorig.lab.core.reasons import Why
from biorig.lab.core.status import is_being_run
from biorig.lab.privacy import erasure
from biorig.lab.privacy import strike as striking
from biorig.lab.reports.issue import Issue
from biorig.lab.run import sitting as running
from biorig.method.verdict.product import judge
from biorig.runner.options import Visit
from biorig.server import documents, reports
from biorig.server.auth import Caller
from biorig.server.benches.sitting import Booking, ServedSitting
from biorig.server.server import Server
from biorig.server.stages import RunEnded, rehearse, through_the_run
from biorig.store.server import bookings
from biorig.store.store import Store

T = TypeVar("T")
Action = Callable[[Store], Coroutine[Any, Any, T]]  # a use case that lacks only its store

LOOKS = 6  # at a claim, since whoever else looks at it holds it for that moment
OPENING_S = 20  # after this, a start is answered although the device has not opened yet
PATIENCE_S = 45  # for a run to end its ATTEMPT; above the usual time-out of one


@dataclass(frozen=True)
class Wishes:
    """What a tester says at the start of a sitting, as `biorig run` takes it."""

    present: Sequence[str] | None = None
    practice: int = 0
    attacker: str | None = None
    conditions: Mapping[str, str] = field(default_factory=dict)
    forget_lost: bool = False
    bench: str | None = None  # its own, unless given


async def start(lab: Server, id_: str, caller: Caller, wishes: Wishes) -> None:
    """Returns once it runs or is queued. A sitting in hand gives way, and the bench is kept."""
    benches = lab.benches
    async with benches.feeds[id_].lock:
        visit = await asyncio.to_thread(_visit, lab, id_, caller, wishes)
        if sitting := benches.sittings.get(id_):
            is_there = wishes.bench in (None, sitting.booking.bench)
            NotAllowed.unless(is_there, f"it is at {sitting.booking.bench}; pause it to move it")
            if sitting.booking.visit != visit or sitting.control.stopping.is_set():
                async with benches.aside(id_, "another sitting begins", caller.actor, visit):
                    pass
        else:
            await _refuse_elsewhere(lab, id_)
            bench = wishes.bench or await bench_of(lab, id_)
            lab.config.require(bench)
            await benches.book(Booking(id_, bench, visit))
        sitting = benches.sittings[id_]
    await _opened(lab, sitting)
    if sitting.failure:
        raise sitting.failure
    if wishes.bench:
        await asyncio.to_thread(bookings.place, lab.store, id_, wishes.bench)


def _visit(lab: Server, id_: str, caller: Caller, wishes: Wishes) -> Visit:
    with reading(id_, lab.store) as record:
        evaluation = record.evaluation
        if evaluation.has_ended and not judge(evaluation).enrolment.still_held:
            raise NotAllowed(f"{id_!r} is {evaluation.state}")
        told = wishes.practice, wishes.attacker, wishes.conditions, wishes.forget_lost
        visit = running.visit_of(caller.actor, evaluation.profile, *told)
        visit = running.with_pseudonyms(visit, record)  # now, since a booking outlasts an erasure
        if wishes.present is None:
            return visit
        return replace(visit, present=record.names.people(wishes.present))


async def _opened(lab: Server, sitting: ServedSitting) -> None:
    def has_news() -> object:
        is_asking = sitting.presenter and sitting.presenter.screen.prompt
        return sitting.has_begun or sitting.has_ended or is_asking or lab.benches.position(sitting)

    await sitting.feed.bell.until(has_news, OPENING_S)


async def bench_of(lab: Server, id_: str) -> str:
    if not (bench := (await asyncio.to_thread(bookings.benches, lab.store)).get(id_)):
        raise NotAllowed(f"{id_!r} has no bench as yet; start it, and name one")
    return bench


async def _refuse_elsewhere(lab: Server, id_: str) -> None:
    for _ in range(LOOKS):
        if not await asyncio.to_thread(is_being_run, lab.journal(id_)):
            return
        await asyncio.sleep(POLL_S)
    raise NotAllowed(f"another program is working on {id_!r}; pause it, and try again")


async def pause(lab: Server, id_: str, why: Why) -> None:
    """It also takes it out of its queue, and reaches a run in another program."""
    async with lab.benches.feeds[id_].lock:
        if sitting := lab.benches.sittings.get(id_):
            sitting.pause(why)
            await sitting.ended()
        else:
            await _off_the_loop(partial(amendments.pause, id_, why=why), lab.store)


async def abort(lab: Server, id_: str, caller: Caller, why: Why) -> None:
    """It ends at once. Its references are removed when its bench is free."""
    action = partial(running.record_abort, id_, why=why)
    await _rehearse(lab, id_, action)
    removing = Visit(caller.actor, present=())
    async with lab.benches.feeds[id_].lock:
        async with lab.benches.aside(id_, "it is being aborted", caller.actor, removing):
            await _refuse_elsewhere(lab, id_)
            await _changing(lab, id_, action)
        await _clear_toe(lab, id_, caller)


async def erase(lab: Server, id_: str, caller: Caller, person: str, why: Why) -> erasure.Erasure:
    def check() -> None:
        """First, so that a slip stops no sitting."""
        with reading(id_, lab.store) as record:
            record.names.person(person)
            why.stamp(record)

    await asyncio.to_thread(check)
    result = await _alone(lab, id_, caller, partial(erasure.erase_in, id_, person=person, why=why))
    async with lab.benches.feeds[id_].lock:
        await _clear_toe(lab, id_, caller)
    return result


async def strike(
    lab: Server, id_: str, caller: Caller, seqs: Sequence[int], why: Why
) -> striking.Striking:
    def check() -> None:
        with reading(id_, lab.store) as record:
            striking.to_strike(record, seqs, why.stamp(record)["by"])

    await asyncio.to_thread(check)
    return await _alone(lab, id_, caller, partial(striking.strike, id_, seqs=seqs, why=why))


async def _clear_toe(lab: Server, id_: str, caller: Caller) -> None:
    """Books a sitting with nobody present, if references are to go and this server can do it."""

    def is_due() -> bool:
        with reading(id_, lab.store) as record:
            evaluation, enrolments = record.evaluation, record.evaluation.enrolments
            left_over = enrolments.held if evaluation.has_ended else enrolments.unwanted
            return bool(left_over or enrolments.strays)

    if await asyncio.to_thread(is_due) and id_ not in lab.benches.sittings:
        with suppress(NotAllowed, NotFound):
            lab.config.require(bench := await bench_of(lab, id_))
            await lab.benches.book(Booking(id_, bench, Visit(caller.actor, present=())))


async def revise(
    lab: Server, id_: str, caller: Caller, given: documents.Documents, why: Why, add: Sequence[str]
) -> list[str]:
    if given == documents.Documents():
        raise BadInput("give what has been added to: the profile, the crew, ARTEFACTs or the order")
    bench = await bench_of(lab, id_)
    setup = await asyncio.to_thread(documents.amended, id_, lab.store, lab.config, bench, given)
    action = partial(revision.amend, setup, why=why, add=add)
    await _rehearse(lab, id_, action)
    return await _alone(lab, id_, caller, action)


async def authorise(lab: Server, id_: str, why: Why, **chosen: Any) -> Issue:
    """`chosen` is what `issuing.authorise` is to print."""
    if not (lab_file := lab.config.file.lab_file):
        raise NotAllowed("the report must name the lab; give the server's configuration a lab_file")
    async with lab.benches.feeds[id_].lock:
        NotAllowed.unless(id_ not in lab.benches.sittings, f"{id_!r} has a sitting; pause it first")
        await _refuse_elsewhere(lab, id_)
        given = lab.store.location, why, lab_file
        return await lab.workers.run(reports.authorise, id_, *given, **chosen)


async def _alone(lab: Server, id_: str, caller: Caller, action: Action[T]) -> T:
    """For a use case that takes the evaluation's claim. Its sitting steps aside meanwhile."""
    async with lab.benches.feeds[id_].lock, lab.benches.aside(id_, "for a change", caller.actor):
        await _refuse_elsewhere(lab, id_)
        return await _changing(lab, id_, action)


async def amend(
    lab: Server,
    id_: str,
    caller: Caller,
    action: Action[T],
    interrupts: Callable[[ServedSitting], bool] = lambda _: False,
) -> T:
    """For a use case that a run takes as it goes.

    A sitting of which `interrupts` is true steps aside instead, and its ATTEMPT in hand is VOID.
    """

    def is_in_the_way() -> bool:
        sitting = lab.benches.sittings.get(id_)
        return not (sitting and sitting.record) or interrupts(sitting)

    while True:
        async with lab.benches.feeds[id_].lock:
            if is_in_the_way():
                await _rehearse(lab, id_, action)
            if is_in_the_way():  # still
                async with lab.benches.aside(id_, "for an amendment", caller.actor):
                    return await _changing(lab, id_, action)
        with suppress(RunEnded):
            return await _changing(lab, id_, partial(through_the_run, action))
        await asyncio.sleep(POLL_S)


async def _rehearse(lab: Server, id_: str, action: Action[T]) -> None:
    """What is to be refused must not cost a sitting its ATTEMPT, or its prompt."""
    if id_ in lab.benches.sittings:
        await _off_the_loop(partial(rehearse, action), lab.store)


async def _changing(lab: Server, id_: str, action: Action[T]) -> T:
    try:
        return await _off_the_loop(action, lab.store)
    finally:
        lab.benches.feeds[id_].changed()


async def _off_the_loop(action: Action[T], store: Store) -> T:
    """The use cases fold and query as they please, so each gets a thread and a loop of its own."""

    async def patiently() -> T:
        try:
            async with asyncio.timeout(PATIENCE_S):
                return await action(store)
        except TimeoutError:
            raise Unsettled(
                "the ATTEMPT in hand did not end in time; try again, unless the log has the change"
            ) from None

    return await asyncio.to_thread(lambda: asyncio.run(patiently()))
