"""Checks that references last as long as they are needed, and no longer."""

from biorig.plugin import Adapter
from biorig.testing.check import Check
from biorig.testing.sitting import Sitting, require


@Check
async def storing_is_announced_first(sitting: Sitting) -> None:
    await sitting.open()
    announced = (await sitting.enrol(0)).announced
    reference = sitting.references.pop(0)
    if reference in sitting.templates or sitting.adapter.simulated:
        return  # a crash would leave nothing on a TOE
    require(announced, "await `request.storing(reference)` before the TOE stores anything")
    require(await sitting.remove(announced[-1]), "what was announced cannot be removed")

    crashed = sitting.request(1)
    crashed.storing_fails = True
    await sitting.whatever_comes(crashed, sitting.adapter.options.timeout_s)
    for reference in crashed.announced:
        require(
            not await _surely_holds(sitting, reference), "it was stored before it was announced"
        )
        await sitting.remove(reference)


@Check
async def references_outlive_a_restart(sitting: Sitting) -> None:
    await sitting.open()
    await sitting.enrol(0)
    await sitting.reopen()
    await _still_enrolled(sitting, 0, "reopening")
    await sitting.close()
    sitting.make()
    await sitting.open()
    await _still_enrolled(sitting, 0, "a restart of the program")


@Check
async def it_removes_what_it_is_told_to(sitting: Sitting) -> None:
    await sitting.open()
    await sitting.enrol(0)
    if not sitting.adapter.holds_one:
        await sitting.enrol(1)
    reference = sitting.references[0]
    require(await sitting.call(sitting.adapter.holds(reference)), "`holds` denies a new reference")
    require(await sitting.remove(reference), "`remove` did not find a new reference")
    require(not await _surely_holds(sitting, reference), "`holds` affirms a removed reference")
    if sitting.adapter.holds_one:
        await sitting.enrol(1)
    else:
        decision = await sitting.whatever_comes(sitting.request(0, 0))
        require(not (decision and decision.accepted), "a removed reference still matches")
    await _still_enrolled(sitting, 1, "removing another")


async def _surely_holds(sitting: Sitting, reference: str) -> bool:
    """The inherited `holds` says yes to everything, for a TOE that cannot be asked."""
    adapter = sitting.adapter
    return type(adapter).holds is not Adapter.holds and await sitting.call(adapter.holds(reference))


async def _still_enrolled(sitting: Sitting, subject: int, after: str) -> None:
    held = await sitting.call(sitting.adapter.holds(sitting.references[subject]))
    require(held and await sitting.recognises(subject), f"a reference was lost by {after}")
