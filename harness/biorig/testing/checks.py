"""The rules of the contract. Each is checked on an event loop of its own, watched from outside."""

import asyncio
import json
import sys
import traceback
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Any, cast

from biorig.plugin import (
    WIRING,
    BenchFault,
    Capability,
    DetectsAttacks,
    Enrols,
    Pause,
    Unlocks,
    Verifies,
)
from biorig.plugin.request import Task
from biorig.testing.staged_run import Breach, Rig, StagedRun, TimeUp, require

BEAT_S = 0.05


Steps = Callable[[StagedRun], Awaitable[None]]

_CAPABILITIES: dict[Task, type[Capability]] = {"verify": Verifies, "detect": DetectsAttacks}


class Check:
    """One rule of the contract. It is checked once for each of its tasks that the TOE can do."""

    def __init__(self, steps: Steps, tasks: Collection[Task] = tuple(_CAPABILITIES)) -> None:
        self._steps = steps
        self._tasks = tasks
        self.__name__ = steps.__name__  # which pytest shows

    @classmethod
    def only(cls, task: Task) -> Callable[[Steps], "Check"]:
        """Returns a decorator for a check that one task alone calls for."""
        return lambda steps: cls(steps, [task])

    def __call__(self, rig: Rig) -> bool:
        """Raises Breach unless the adapter keeps to the rule. Returns whether the rule applies."""
        with TemporaryDirectory(prefix="biorig-contract-") as memory:
            if simulator := rig.make_simulator():
                simulator.start(Path(memory))
            try:
                adapter = StagedRun(rig, simulator).adapter
                tasks = [task for task in self._tasks if adapter.can(_CAPABILITIES[task])]
                for task in tasks:
                    _watched(
                        partial(self._take_steps, StagedRun(rig, simulator, task)), rig.stall_s
                    )
            finally:
                if simulator:
                    simulator.stop()
        return bool(tasks)

    async def _take_steps(self, run: StagedRun) -> None:
        try:
            await self._steps(run)
        except BaseException:
            await asyncio.gather(run.close(), return_exceptions=True)
            raise
        await run.close()


def _watched(work: Callable[[], Awaitable[None]], stall_s: float) -> None:
    """Runs the work's loop on a thread, since nothing on a blocked loop could tell that it is."""
    ended: Future[None] = Future()
    beat = Event()

    async def main() -> None:
        task = asyncio.ensure_future(work())
        while not task.done():
            beat.set()
            await asyncio.wait([task], timeout=BEAT_S)
        try:
            ended.set_result(task.result())
        except BaseException as error:  # pytest's own outcomes are no Exceptions
            ended.set_exception(error)

    thread = Thread(target=lambda: asyncio.run(main()), name="biorig-contract", daemon=True)
    thread.start()
    missed = 0  # counted, not timed, so that a machine that stalls as a whole is no breach
    while not wait([ended], BEAT_S).done:
        missed = 0 if beat.is_set() else missed + 1
        beat.clear()
        if missed * BEAT_S >= stall_s:
            stack = traceback.format_stack(sys._current_frames().get(thread.ident or 0), limit=5)
            raise Breach(
                "the event loop is blocked, so no time-out can fire; "
                f"make this call through an OwnerThread:\n{''.join(stack)}"
            )
    ended.result()


_REACHING_OUT = {"socket.connect", "socket.sendto", "subprocess.Popen", "os.system"}
_NO_DEVICES = ("/dev/null", "/dev/urandom", "/dev/shm/")

_touches: ContextVar[list[str]] = ContextVar("touches")


def _note_touch(event: str, arguments: tuple[Any, ...]) -> None:
    if (touches := _touches.get(None)) is None:
        return
    if event in _REACHING_OUT:
        touches.append(event)
    elif event == "open":
        path = str(arguments[0])
        if path.startswith("/dev/") and not path.startswith(_NO_DEVICES):
            touches.append(f"open {path}")


@cache
def _listen() -> None:
    sys.addaudithook(_note_touch)  # once, since a hook cannot be taken away


@Check
async def making_it_touches_no_device(run: StagedRun) -> None:
    _listen()
    touches: list[str] = []
    token = _touches.set(touches)
    try:
        run.make()
        run.adapter.frozen()
        name = run.adapter.device
    finally:
        _touches.reset(token)
    require(not touches, f"making the adapter did this, which belongs in `open`: {touches}")
    require(name is None or isinstance(name, str), f"`device` is {name!r}, not a name")


@Check
async def options_freeze_without_wiring(run: StagedRun) -> None:
    frozen = run.adapter.frozen()
    try:
        text = json.dumps(frozen, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise Breach(f"`frozen` is not JSON: {error}") from None
    require(json.loads(text) == frozen, "`frozen` does not come back from JSON as it was")
    for key, field in run.adapter.schema.model_fields.items():
        require(WIRING not in field.metadata or key not in frozen, f"{key} is WIRING, but frozen")
    if simulator := run.simulator:
        require(
            simulator.address_option not in frozen and json.dumps(simulator.address) not in text,
            f"the address is frozen; mark {simulator.address_option} as WIRING",
        )
    await run.open()
    require(run.adapter.frozen() == frozen, "`frozen` changed when the device opened")
    await run.close()
    run.make()
    require(run.adapter.frozen() == frozen, "`frozen` differs from one start to the next")


@Check
async def its_identity_is_stable(run: StagedRun) -> None:
    first = await run.begin()
    facts = dict(first.facts)
    require(first.simulated or not run.simulator, "a simulator is taken for a real device")
    await run.accepts(genuine=True)
    again = dict((await run.reopen()).facts)
    require(again == facts, f"the facts changed in use, which pauses a run: {facts}, {again}")


@Check
async def it_closes_after_a_failed_open(run: StagedRun) -> None:
    if (absent := run.rig.absent) is not None:
        run.make(absent)
        try:
            await run.open(rewire=False)
        except (BenchFault, Pause):
            await _closes(run)
        except Exception as error:
            raise Breach(
                f"an absent device gave {error!r}, not a BenchFault with a cure"
            ) from error
        else:
            raise Breach("`open` returned, though the device is absent")
        run.make()
    with suppress(TimeUp):
        await run.open(seconds=0)
    await _closes(run)
    await run.begin()
    if run.task == "detect":  # which has not used the device yet
        await run.accepts(genuine=True)


async def _closes(run: StagedRun) -> None:
    try:
        await run.close()
    except Exception as error:
        raise Breach(f"`close` failed after a failed `open`: {error!r}") from error


NOT_RECOGNISED = "the enrolled SUBJECT was not accepted"


@Check.only("verify")
async def it_accepts_the_subject_and_nobody_else(run: StagedRun) -> None:
    await run.begin()
    require(await run.recognises(0), NOT_RECOGNISED)
    require(not await run.accepts(genuine=False), "a stranger was accepted")
    if not run.adapter.can(Unlocks):
        await run.enrol(1)
        other = await run.verify(1, 0)
        require(
            not other.accepted or other.as_somebody_else,
            "one SUBJECT was accepted as another; compare with `request.reference`, "
            "or inherit from Unlocks if the TOE cannot say who matched",
        )
    require(await run.recognises(0), NOT_RECOGNISED)


@Check.only("detect")
async def it_tells_an_attack_from_a_bona_fide_presentation(run: StagedRun) -> None:
    await run.begin()
    require(not await run.accepts(genuine=False), "an attack was taken for bona fide")
    require(await run.accepts(genuine=True), "a bona fide presentation was taken for an attack")


@Check
async def nobody_presenting_is_no_decision(run: StagedRun) -> None:
    await run.begin()
    await run.accepts(genuine=True)
    made = await run.whatever_comes(run.probe(genuine=True, nobody_comes=True))
    require(not made, f"nobody presented, yet `{run.task}` gave {made}; wait, or say Undecided")


@Check
async def an_earlier_result_is_not_this_ones(run: StagedRun) -> None:
    """Each time, somebody presents after their ATTEMPT has timed out."""
    await run.begin()
    for genuine in False, True:
        missed = run.probe(not genuine, nobody_comes=True)
        await run.whatever_comes(missed)
        await run.presenter.present(missed.cue)
        await asyncio.sleep(run.rig.settle_s)
        require(
            await run.accepts(genuine) == genuine,
            "a late presentation answered for the next one; discard old results in `arm`",
        )


@Check
async def it_gives_way_when_cancelled(run: StagedRun) -> None:
    await run.open()
    if verifies := run.task == "verify":
        enrolment = run.request(0)
        enrolment.nobody_comes = True
        await run.whatever_comes(enrolment)
        for reference in enrolment.announced:
            await run.remove(reference)
        await run.enrol(0)
    await run.whatever_comes(run.probe(genuine=True, nobody_comes=True))
    works = await (run.recognises(0) if verifies else run.accepts(genuine=True))
    require(works, "after a time-out, the SUBJECT was not accepted")


@Check
async def no_crew_id_is_journalled(run: StagedRun) -> None:
    await run.begin()
    await run.accepts(genuine=True)
    await run.accepts(genuine=False)
    await run.whatever_comes(run.probe(genuine=True, nobody_comes=True))
    for reference in run.references.values():
        await run.remove(reference)
    for text in run.journalled:
        require(
            not any(id_.casefold() in text.casefold() for id_ in run.rig.crew),
            f"a crew id may be a name, yet this would be journalled: {text!r}; "
            "use `request.pseudonym`",
        )


@Check.only("verify")
async def storing_is_announced_first(run: StagedRun) -> None:
    await run.open()
    announced = (await run.enrol(0)).announced
    reference = run.references.pop(0)
    if reference in run.templates or run.adapter.simulated:
        return  # a crash would leave nothing on a TOE
    require(announced, "await `request.storing(reference)` before the TOE stores anything")
    require(await run.remove(announced[-1]), "what was announced cannot be removed")

    crashed = run.request(1)
    crashed.storing_fails = True
    await run.whatever_comes(crashed, run.adapter.options.timeout_s)
    for reference in crashed.announced:
        require(not await _surely_holds(run, reference), "it was stored before it was announced")
        await run.remove(reference)


@Check.only("verify")
async def references_outlive_a_restart(run: StagedRun) -> None:
    await run.begin()
    await run.reopen()
    await _still_enrolled(run, 0, "reopening")
    await run.close()
    run.make()
    await run.open()
    await _still_enrolled(run, 0, "a restart of the program")


@Check.only("verify")
async def it_removes_what_it_is_told_to(run: StagedRun) -> None:
    await run.begin()
    if not run.adapter.can(Unlocks):
        await run.enrol(1)
    reference = run.references[0]
    require(await run.holds(reference), "`holds` denies a new reference")
    require(await run.remove(reference), "`remove` did not find a new reference")
    require(not await _surely_holds(run, reference), "`holds` affirms a removed reference")
    if run.adapter.can(Unlocks):
        await run.enrol(1)
    else:
        decision = await run.whatever_comes(run.request(0, 0))
        require(not (decision and decision.accepted), "a removed reference still matches")
    await _still_enrolled(run, 1, "removing another")


async def _surely_holds(run: StagedRun, reference: str) -> bool:
    """Asks `holds`, unless that is the inherited one, which says yes to everything."""
    can_be_asked = type(cast(Enrols, run.adapter)).holds is not Enrols.holds
    return can_be_asked and await run.holds(reference)


async def _still_enrolled(run: StagedRun, subject: int, after: str) -> None:
    held = await run.holds(run.references[subject])
    require(held and await run.recognises(subject), f"a reference was lost by {after}")


# All of the above, in their order.
CHECKS = tuple(each for each in globals().values() if isinstance(each, Check))
