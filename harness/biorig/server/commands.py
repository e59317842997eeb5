"""Starting, pausing, aborting and changing an evaluation that this server may be running.

Whoever starts or stops its sitting holds the lock of its feed meanwhile.
"""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from biorig.errors import BadInput, NotAllowed, NotFound
from biorig.lab.change.amendments import Abort, Pause
from biorig.lab.change.revision import Amend
from biorig.lab.change.submit import POLL_S, Amendment, Change, NotRunning, check, post, submit
from biorig.lab.core.reasons import Why
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.privacy.erasure import Erase, Erasure
from biorig.lab.reports import issue
from biorig.lab.run.sitting import resolved
from biorig.method.events import Actor
from biorig.method.verdict.product import judge
from biorig.runner.control import SittingOptions
from biorig.server import documents
from biorig.server.benches.sitting import Booking, ServedSitting
from biorig.server.server import Server
from biorig.store import server_state

T = TypeVar("T")

CLAIM_CHECKS = 6  # since whoever else checks a claim holds it for that moment
OPENING_S = 20  # after this, a start is answered although the device has not opened yet
PATIENCE_S = 45  # for a sitting to end its ATTEMPT; above the usual time-out of one

_REMOVALS_ONLY = SittingOptions(present=())


async def start(
    server: Server,
    stored: StoredEvaluation,
    by: Actor,
    options: SittingOptions,
    bench: str | None = None,
) -> None:
    """Books a sitting, at its own bench unless another is given. Returns once it runs or queues.

    A sitting that it has already gives way, and the new one keeps the bench.
    """
    benches, id_ = server.benches, stored.id
    async with benches.feeds[id_].lock:
        options = await asyncio.to_thread(_resolved, stored, options)
        if sitting := benches.sittings.get(id_):
            booked = sitting.booking
            NotAllowed.unless(
                bench in (None, booked.bench), f"it is at bench {booked.bench}; pause it first"
            )
            if (booked.by, booked.options) != (by, options) or sitting.control.stopping.is_set():
                async with benches.aside(id_, "another sitting begins", by, options):
                    pass
        else:
            await _refuse_elsewhere(stored)
            server.config.require(name := bench or await bench_of(stored))
            await benches.book(Booking(id_, name, by, options))
        sitting = benches.sittings[id_]

    def is_answerable() -> object:
        is_asking = sitting.presenter and sitting.presenter.screen.prompt
        return sitting.has_begun or sitting.has_ended or is_asking or benches.position(sitting)

    await sitting.feed.signal.until(is_answerable, OPENING_S)
    if sitting.failure:
        raise sitting.failure
    if bench:
        await asyncio.to_thread(server_state.place, server.store, id_, bench)


def _resolved(stored: StoredEvaluation, options: SittingOptions) -> SittingOptions:
    """Returns the options with pseudonyms at once, since a booking may outlast an erasure."""
    with stored.loaded() as loaded:
        evaluation = loaded.evaluation
        if evaluation.has_ended and not judge(evaluation).enrolment.still_held:
            raise NotAllowed(f"{stored.id!r} is {evaluation.state}")
        return resolved(options, evaluation.profile, loaded.pseudonyms)


async def bench_of(stored: StoredEvaluation) -> str:
    """Returns the name of its bench, or raises NotAllowed if it has none."""
    if not (bench := (await asyncio.to_thread(server_state.benches, stored.store)).get(stored.id)):
        raise NotAllowed(f"{stored.id!r} has no bench as yet; start it, and name one")
    return bench


async def pause(server: Server, stored: StoredEvaluation, why: Why) -> None:
    """Pauses its sitting, here or in another program, or takes it out of its queue."""
    async with server.benches.feeds[stored.id].lock:
        if sitting := server.benches.sittings.get(stored.id):
            sitting.pause(why)
            await sitting.ended()
        else:
            await submit(stored, Pause(), why, PATIENCE_S)


async def amend(
    server: Server,
    stored: StoredEvaluation,
    amendment: Amendment[T],
    why: Why,
    interrupts: Callable[[ServedSitting], bool] = lambda _: False,
) -> T:
    """Makes an amendment: through its sitting, where that can take it as it goes.

    A sitting of which `interrupts` is true steps aside instead, and its ATTEMPT is VOID.
    """
    benches, feed = server.benches, server.benches.feeds[stored.id]

    def is_in_the_way() -> bool:
        sitting = benches.sittings.get(stored.id)
        return not (sitting and sitting.loaded) or interrupts(sitting)

    with feed.changing():
        while True:
            async with feed.lock:
                if is_in_the_way():
                    await _check_first(server, stored, amendment, why)
                if is_in_the_way():  # still
                    async with benches.aside(stored.id, "for an amendment", why.actor):
                        return await submit(stored, amendment, why, PATIENCE_S)
            with suppress(NotRunning):
                return await post(stored, amendment, why, PATIENCE_S)
            await asyncio.sleep(POLL_S)


async def change(
    server: Server,
    stored: StoredEvaluation,
    change: Change[T],
    why: Why,
    reason: str = "for a change",
    then: SittingOptions | None = None,
) -> T:
    """Makes a change that needs the claim. Its sitting pauses for `reason`, and then goes on."""
    await _check_first(server, stored, change, why)
    benches, feed = server.benches, server.benches.feeds[stored.id]
    async with feed.lock, benches.aside(stored.id, reason, why.actor, then):
        await _refuse_elsewhere(stored)
        with feed.changing():
            return await submit(stored, change, why)


async def abort(server: Server, stored: StoredEvaluation, why: Why) -> None:
    """Ends it at once. Its references are removed when its bench is free."""
    await change(server, stored, Abort(), why, "it is being aborted", _REMOVALS_ONLY)
    await _book_removals(server, stored, why.actor)


async def erase(server: Server, stored: StoredEvaluation, person: str, why: Why) -> Erasure:
    """Erases a person. Their references are removed when its bench is free."""
    erasure = await change(server, stored, Erase(person), why)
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
        raise BadInput("send at least one of profile, crew, artefacts and order")
    bench = await bench_of(stored)
    setup = await asyncio.to_thread(documents.amended, stored, server.config, bench, given)
    return await change(server, stored, Amend(setup, add), why)


async def authorise(
    server: Server, stored: StoredEvaluation, why: Why, **printed: Any
) -> issue.Issue:
    """Issues the report, with the pictures and notes that are to be `printed`."""
    if not (lab_file := server.config.file.lab_file):
        raise NotAllowed("the report must name the lab; give the server's configuration a lab_file")
    async with server.benches.feeds[stored.id].lock:
        if stored.id in server.benches.sittings:
            raise NotAllowed(f"{stored.id!r} has a sitting; pause it first")
        await _refuse_elsewhere(stored)
        return await server.workers.run_on(issue.authorise, stored, why, lab_file, **printed)


async def _check_first(
    server: Server, stored: StoredEvaluation, change: Change[T], why: Why
) -> None:
    """Raises a refusal now, so that it does not cost a sitting its ATTEMPT or its prompt."""
    if stored.id in server.benches.sittings:
        await asyncio.to_thread(check, stored, change, why)


async def _refuse_elsewhere(stored: StoredEvaluation) -> None:
    for _ in range(CLAIM_CHECKS):
        if not await asyncio.to_thread(stored.is_claimed):
            return
        await asyncio.sleep(POLL_S)
    raise NotAllowed(f"another program is working on {stored.id!r}; pause it, and try again")


async def _book_removals(server: Server, stored: StoredEvaluation, by: Actor) -> None:
    """Books a sitting with nobody present, if references are to go and this server can do it."""

    def is_due() -> bool:
        with stored.loaded() as loaded:
            evaluation, enrolments = loaded.evaluation, loaded.evaluation.enrolments
            left_over = enrolments.held if evaluation.has_ended else enrolments.unwanted
            return bool(left_over or enrolments.strays)

    async with server.benches.feeds[stored.id].lock:
        if await asyncio.to_thread(is_due) and stored.id not in server.benches.sittings:
            with suppress(NotAllowed, NotFound):
                server.config.require(bench := await bench_of(stored))
                await server.benches.book(Booking(stored.id, bench, by, _REMOVALS_ONLY))
