"""Checks on making, opening and closing."""

import json
import sys
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from typing import Any

from biorig.plugin import WIRING, BenchFault, Pause
from biorig.testing.check import Check
from biorig.testing.staged_run import Breach, StagedRun, TimeUp, require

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
