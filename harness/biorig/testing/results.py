"""Checks that a result belongs to the presentation that was asked for."""

import asyncio

from biorig.testing.check import Check
from biorig.testing.sitting import Sitting, require

NOT_RECOGNISED = "the enrolled SUBJECT was not accepted"


@Check
async def it_accepts_the_subject_and_nobody_else(sitting: Sitting) -> None:
    await sitting.open()
    await sitting.enrol(0)
    require(await sitting.recognises(0), NOT_RECOGNISED)
    require(not (await sitting.verify(1, 0)).accepted, "a stranger was accepted")
    if not sitting.adapter.holds_one:
        await sitting.enrol(1)
        other = await sitting.verify(1, 0)
        require(
            not other.accepted or other.as_somebody_else,
            "one SUBJECT was accepted as another; compare with `request.reference`, "
            "or set `holds_one` if the TOE cannot say who matched",
        )
    require(await sitting.recognises(0), NOT_RECOGNISED)


@Check
async def nobody_presenting_is_no_decision(sitting: Sitting) -> None:
    await sitting.open()
    await sitting.enrol(0)
    await sitting.verify(0, 0)
    request = sitting.request(0, 0)
    request.nobody_comes = True
    decision = await sitting.whatever_comes(request)
    require(not decision, f"nobody presented, yet `verify` gave {decision}; wait, or say Undecided")


@Check
async def an_earlier_result_is_not_this_ones(sitting: Sitting) -> None:
    """Each time, somebody presents after their ATTEMPT has timed out."""
    await sitting.open()
    await sitting.enrol(0)
    for latecomer, punctual in (0, 1), (1, 0):
        missed = sitting.request(latecomer, 0)
        missed.nobody_comes = True
        await sitting.whatever_comes(missed)
        await sitting.presenter.present(missed.cue)
        await asyncio.sleep(sitting.rig.settle_s)
        require(
            (await sitting.verify(punctual, 0)).accepted == (punctual == 0),
            "a late presentation answered for the next one; discard old results in `arm`",
        )


@Check
async def it_gives_way_when_cancelled(sitting: Sitting) -> None:
    await sitting.open()
    enrolment = sitting.request(0)
    enrolment.nobody_comes = True
    await sitting.whatever_comes(enrolment)
    for reference in enrolment.announced:
        await sitting.remove(reference)
    await sitting.enrol(0)
    verification = sitting.request(0, 0)
    verification.nobody_comes = True
    await sitting.whatever_comes(verification)
    require(await sitting.recognises(0), f"after a time-out, {NOT_RECOGNISED}")
