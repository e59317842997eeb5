"""Checks that references last as long as they are needed, and no longer."""

from typing import cast

from biorig.plugin import Enrols, Unlocks
from biorig.testing.check import Check
from biorig.testing.staged_run import StagedRun, require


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
