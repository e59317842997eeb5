"""Starting, pausing, aborting and changing an evaluation that this server may be running.

Whoever starts or stops its sitting holds the lock of its feed meanwhile.
"""

import asyncio
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar, cast

from biorig.errors import BadInput, NotAllowed, NotFound
from biorig.lab.change.amendments import Abort, Pause, Skip, TopUp, Withdraw, WithdrawConsent
from biorig.lab.change.artefacts import RegisterArtefact
from biorig.lab.change.descriptions import SetJob, SetMobile
from biorig.lab.change.illustrations import AddPicture, DescribeSpecies
from biorig.lab.change.revision import Amend
from biorig.lab.change.submit import (
    POLL_S,
    Amendment,
    Change,
    NotRunning,
    check,
    post,
    rehearse,
    submit,
)
from biorig.lab.change.work import LogWork, TakeBackWork
from biorig.lab.core.reasons import Why
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.privacy.erasure import Erase, Erasure
from biorig.lab.privacy.strike import Strike
from biorig.lab.run.exploring import aimed
from biorig.lab.run.sitting import resolved
from biorig.method import events
from biorig.method.authority import CLOSED
from biorig.method.events import Actor
from biorig.method.verdict.product import judge
from biorig.runner.control import Beginning, SittingOptions
from biorig.server import documents, turns
from biorig.server.benches import standing
from biorig.server.benches.feed import Waiting
from biorig.server.benches.sitting import Booking, ServedSitting
from biorig.server.server import Server
from biorig.server.turns import Turn
from biorig.store import server_state

T = TypeVar("T")

CLAIM_CHECKS = 6  # since whoever else checks a claim holds it for that moment
OPENING_S = 20  # after this, a start is answered although the device has not opened yet
PATIENCE_S = 45  # for a sitting to take a change; another program's must first end its ATTEMPT

_CUT_SHORT = "the tester left it out"
_NAMES: dict[type, str] = {
    Withdraw: "withdrawal of an ATTEMPT",
    Skip: "skip",
    TopUp: "top-up",
    LogWork: "logging of work",
    TakeBackWork: "taking back of work",
    WithdrawConsent: "withdrawal of a consent",
    Amend: "amendment",
    SetJob: "change of the job",
    SetMobile: "change of the device's details",
    RegisterArtefact: "new ARTEFACT",
    AddPicture: "new picture",
    DescribeSpecies: "description of a species",
    Erase: "erasure",
    Strike: "striking out of a note",
}


async def start(
    server: Server,
    stored: StoredEvaluation,
    by: Actor,
    options: SittingOptions,
    bench: str | None = None,
    seen_mark: str | None = None,
    as_before: Collection[str] = (),
) -> None:
    """Books a sitting, at its own bench unless another is given. Returns once it runs or queues.

    A sitting that it has already gives way, and the new one keeps the bench. The options that
    `as_before` names are taken from the last sitting.
    """
    benches, id_ = server.benches, stored.id
    async with benches.feeds[id_].lock:
        options = await asyncio.to_thread(_resolved, stored, options)
        if as_before:
            before = await asyncio.to_thread(
                standing.last_options, stored, benches.sittings.get(id_)
            )
            options = replace(options, **{name: getattr(before, name) for name in as_before})
        sitting = benches.sittings.get(id_)
        if options.explore:
            at = sitting.booking.bench if sitting else bench or await bench_of(stored)
            server.config.require(at)
            is_attended = server.config.benches[at].attended
            options = await asyncio.to_thread(_aimed, stored, options, is_attended)
        is_same = bool(sitting and sitting.is_as_asked(by, options))
        turns.refuse_if_changed(benches, id_, seen_mark, stops_it=not is_same)
        if sitting:
            booked = sitting.booking
            if bench not in (None, booked.bench):
                raise NotAllowed(f"it is at bench {booked.bench}; pause it first")
            if not is_same:
                await benches.hand_over(Booking(id_, booked.bench, by, options))
        else:
            await refuse_elsewhere(stored)
            server.config.require(name := bench or await bench_of(stored))
            await benches.book(Booking(id_, name, by, options))
        if not is_same:
            takes_over = sitting and sitting.booking.by.name != by.name
            what = "took over" if takes_over else "began a sitting"
            benches.feeds[id_].mark_anew(f"{by.name} {what}")
        sitting = benches.sittings[id_]

    await _opened(server, sitting)
    if sitting.failure:
        raise sitting.failure
    if bench:
        await asyncio.to_thread(server_state.place, server.store, id_, bench)


async def _opened(server: Server, sitting: ServedSitting) -> None:
    """Returns once a sitting runs, queues or has failed, or else after a while."""

    def is_answerable() -> object:
        is_asking = sitting.presenter and sitting.presenter.screen.prompt
        is_queued = server.benches.position(sitting)
        return sitting.has_begun or sitting.has_ended or is_asking or is_queued

    await sitting.feed.signal.until(is_answerable, OPENING_S)


def _resolved(stored: StoredEvaluation, options: SittingOptions) -> SittingOptions:
    """Returns the options with pseudonyms at once, since a booking may outlast an erasure."""
    with stored.loaded() as loaded:
        evaluation = loaded.evaluation
        NotAllowed.unless(not evaluation.table, f"{stored.id!r} cannot run: {CLOSED}")
        has_nothing_to_do = evaluation.has_ended and not options.explore
        if has_nothing_to_do and not judge(evaluation).enrolment.still_held:
            raise NotAllowed(f"{stored.id!r} is {evaluation.state}")
        return resolved(options, evaluation.profile, loaded.pseudonyms)


def _aimed(stored: StoredEvaluation, options: SittingOptions, is_attended: bool) -> SittingOptions:
    with stored.loaded() as loaded:
        return aimed(options, loaded.evaluation, loaded.who, is_attended)


async def bench_of(stored: StoredEvaluation) -> str:
    """Returns the name of its bench, or raises NotAllowed if it has none."""
    if not (bench := (await asyncio.to_thread(server_state.benches, stored.store)).get(stored.id)):
        raise NotAllowed(f"{stored.id!r} has no bench as yet; start it, and name one")
    return bench


async def pause(
    server: Server, stored: StoredEvaluation, why: Why, seen_mark: str | None = None
) -> None:
    """Pauses its sitting, here or in another program, or takes it out of its queue."""
    feed = server.benches.feeds[stored.id]
    async with feed.lock:
        turns.refuse_if_changed(server.benches, stored.id, seen_mark, stops_it=True)
        if sitting := server.benches.sittings.get(stored.id):
            feed.mark_anew(f"{why.actor.name} paused it")
            sitting.pause(why)
            await sitting.ended()
        else:
            await submit(stored, Pause(), why, PATIENCE_S)


def pause_in_turn(
    server: Server, stored: StoredEvaluation, why: Why, seen_mark: str | None
) -> Turn[None]:
    """Queues a pause for when the ATTEMPT in hand has ended."""
    turns.refuse_if_changed(server.benches, stored.id, seen_mark, stops_it=False)
    work = partial(pause, server, stored, why, seen_mark)
    return turns.between_attempts(server.benches, stored.id, Waiting(why.actor.name, "pause"), work)


async def amend(
    server: Server,
    stored: StoredEvaluation,
    amendment: Amendment[T],
    why: Why,
    interrupts: Callable[[ServedSitting], bool] = lambda _: False,
) -> T:
    """Makes an amendment through its sitting, if it has one. As it is, this suits rulings.

    A sitting of which `interrupts` is true steps aside instead.
    """
    benches, feed = server.benches, server.benches.feeds[stored.id]
    with feed.changing():
        while True:
            async with feed.lock:
                sitting = benches.sittings.get(stored.id)
                if not (sitting and sitting.loaded) or interrupts(sitting):
                    async with benches.aside(stored.id, _CUT_SHORT):
                        return await submit(stored, amendment, why, PATIENCE_S)
            with suppress(NotRunning):
                return await post(stored, amendment, why, PATIENCE_S)
            await asyncio.sleep(POLL_S)


async def change(server: Server, stored: StoredEvaluation, change: Change[T], why: Why) -> T:
    """Makes a change between two ATTEMPTs, and returns once it is on disk."""
    return await result_of(server, stored, await queue_change(server, stored, change, why))


async def result_of(server: Server, stored: StoredEvaluation, turn: Turn[T]) -> T:
    """Returns the result of queued work, once a sitting that stepped aside for it is back."""
    result = await asyncio.shield(turn.task)
    if sitting := server.benches.sittings.get(stored.id):
        await _opened(server, sitting)  # or the status would call it interrupted
    return result


async def queue_change(
    server: Server, stored: StoredEvaluation, change: Change[T], why: Why
) -> Turn[T]:
    """Queues a change for when the ATTEMPT in hand has ended. The sitting then goes on.

    Only the sitting's own tester cuts an ATTEMPT short, by leaving out the very one in hand.
    """
    benches, name = server.benches, why.actor.name
    sitting, is_posted = benches.sittings.get(stored.id), isinstance(change, Amendment)
    made: list[events.Amendment] = []
    if sitting and (not is_posted or (sitting.presenter and sitting.is_in_mid_step())):
        made = await asyncio.to_thread(rehearse, stored, change, why)  # so a refusal comes now

    def cuts_in() -> bool:
        sitting = benches.sittings[stored.id]
        return sitting.booking.by.name == name and any(map(sitting.is_left_out_by, made))

    async def work() -> T:
        if isinstance(change, Amendment):
            amendment = cast(Amendment[T], change)
            return await amend(server, stored, amendment, why, ServedSitting.is_in_mid_step)
        return await _with_the_claim(server, stored, change, why, _CUT_SHORT)

    waiting = Waiting(name, _NAMES.get(type(change), "change"))
    return turns.between_attempts(benches, stored.id, waiting, work, cuts_in)


async def _with_the_claim(
    server: Server,
    stored: StoredEvaluation,
    change: Change[T],
    why: Why,
    words: str,
    then: Callable[[Booking], Booking] | None = None,
) -> T:
    """Makes a change now, while its sitting steps aside."""
    benches, feed = server.benches, server.benches.feeds[stored.id]
    async with feed.lock, benches.aside(stored.id, words, then):
        await refuse_elsewhere(stored)
        with feed.changing():
            return await submit(stored, change, why)


async def abort(server: Server, stored: StoredEvaluation, why: Why) -> None:
    """Ends it at once. Its references are removed when its bench is free."""
    if stored.id in server.benches.sittings:  # a refusal must not cost it an ATTEMPT
        await asyncio.to_thread(check, stored, Abort(), why)

    def removals(booked: Booking) -> Booking:
        return _removals(stored, booked.bench, why.actor)

    await _with_the_claim(server, stored, Abort(), why, "it is being aborted", removals)
    server.benches.feeds[stored.id].mark_anew(f"{why.actor.name} aborted the evaluation")
    sitting = server.benches.sittings.get(stored.id)
    if sitting and server.benches.position(sitting) and not await _has_removals(stored):
        sitting.halt("nothing is left to do")
        await sitting.ended()
    await _book_removals(server, stored, why.actor)


async def erase(server: Server, stored: StoredEvaluation, person: str, why: Why) -> Erasure:
    """Erases a person. Their references are removed when its bench is free."""
    erasure = await change(server, stored, Erase(person), why)
    server.benches.feeds[stored.id].refusals.clear()  # they may name the person
    await _book_removals(server, stored, why.actor)
    return erasure


async def revise(
    server: Server,
    stored: StoredEvaluation,
    given: documents.Documents,
    why: Why,
    add: Sequence[str],
) -> list[str]:
    """Records what those documents add. Returns that, in words."""
    if given == documents.Documents():
        raise BadInput("nothing was changed; give at least one document, or another order of work")
    bench = await bench_of(stored)
    setup = await asyncio.to_thread(documents.amended, stored, server.config, bench, given)
    return await change(server, stored, Amend(setup, add), why)


async def refuse_elsewhere(stored: StoredEvaluation) -> None:
    for _ in range(CLAIM_CHECKS):
        if not await asyncio.to_thread(stored.is_claimed):
            return
        await asyncio.sleep(POLL_S)
    raise NotAllowed(f"another program is working on {stored.id!r}; pause it, and try again")


async def _book_removals(server: Server, stored: StoredEvaluation, by: Actor) -> None:
    """Books a sitting with nobody present, if references are to go and this server can do it."""
    async with server.benches.feeds[stored.id].lock:
        if await _has_removals(stored) and stored.id not in server.benches.sittings:
            with suppress(NotAllowed, NotFound):
                server.config.require(bench := await bench_of(stored))
                await server.benches.book(_removals(stored, bench, by))


async def _has_removals(stored: StoredEvaluation) -> bool:
    def count() -> int:
        with stored.loaded() as loaded:
            return loaded.evaluation.references_to_remove

    return await asyncio.to_thread(count) > 0


def _removals(stored: StoredEvaluation, bench: str, by: Actor) -> Booking:
    return Booking(stored.id, bench, by, SittingOptions(present=()), Beginning.AUTOMATIC)
