"""Checks that a result belongs to the presentation that was asked for, and names nobody."""

import asyncio

from biorig.plugin import Unlocks
from biorig.testing.check import Check
from biorig.testing.staged_run import StagedRun, require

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
