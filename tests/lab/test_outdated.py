"""A change that was chosen before a colleague's is refused where that one bears on it."""

import asyncio
from dataclasses import replace

import pytest

from biorig import Outdated, Review, Skip, TopUp, Why, Withdraw, WithdrawConsent
from biorig.lab.change.amendments import Abort
from biorig.lab.privacy.erasure import Erase
from tests.support.lab import EVALUATOR, TESTER, mated

TWO = {"min_subjects": 2, "min_trials": 2}
OLGA = Why(by="Olga", role="operator")


async def paused(lab):
    """S1 has made one TRIAL of `a`. Returns that ATTEMPT's seq, and the evaluator's view."""
    await lab.write(mated(id="a", **TWO), mated(id="b", **TWO), crew=4, words="match").run()
    return lab.attempts("trial")[0].seq, replace(EVALUATOR, seen=lab.status().seq)


@pytest.mark.parametrize(
    ("theirs", "mine", "is_refused"),
    [
        (Skip("a", subjects=["S1"]), Withdraw, True),
        (Skip("a", subjects=["S2"]), Withdraw, False),
        (Skip("b"), Withdraw, False),
        (WithdrawConsent("S1"), Withdraw, True),
        (Withdraw, Skip(subjects=["S1"]), True),
        (Withdraw, Skip(subjects=["S2"]), False),
        (Withdraw, Erase("S1"), True),
        (Withdraw, Erase("S2"), False),
        (Skip(subjects=["S1"]), WithdrawConsent("S1"), False),
        (WithdrawConsent("S1"), TopUp("a"), True),
        (Skip("b", subjects=["S2"]), Abort(), True),
    ],
)
async def test_only_a_change_that_bears_on_it_refuses(lab, theirs, mine, is_refused):
    seq, why = await paused(lab)
    theirs, mine = (Withdraw(seq) if each is Withdraw else each for each in (theirs, mine))
    await lab.evaluation.submit(theirs, TESTER)
    before = lab.events()
    if is_refused:
        with pytest.raises(Outdated, match=r"since you looked: the tester \w+ .*S[12]"):
            await lab.evaluation.submit(mine, why)
        assert lab.events() == before
        why = replace(why, seen=lab.status().seq)
    await lab.evaluation.submit(mine, why)
    assert lab.events() != before


async def test_an_operators_ruling_refuses_the_withdrawal_of_its_trial_alone(lab):
    await lab.write(mated(min_trials=2), profile={"operator": True}, words="match " * 2).run()
    first, second = lab.attempts("trial")
    why = replace(EVALUATOR, seen=lab.status().seq)
    await lab.evaluation.submit(Review(case=first.ticket, ruling="reject"), OLGA)
    with pytest.raises(Outdated, match="since you looked: Olga"):
        await lab.evaluation.submit(Withdraw(first.seq), why)
    await lab.evaluation.submit(Withdraw(second.seq), why)


async def test_ones_own_change_is_no_surprise_and_an_unknown_event_is(lab):
    seq, why = await paused(lab)
    await lab.evaluation.submit(Withdraw(seq), why)
    await lab.evaluation.submit(Skip("a", subjects=["S1"]), why)
    with pytest.raises(Outdated, match="has no event 9999"):
        await lab.evaluation.submit(Skip("b"), replace(why, seen=9999))


async def test_of_two_that_wait_for_a_sitting_the_second_is_refused(lab):
    presenter = {"kind": "terminal", "confirm_each": True}
    bench = {"adapter": "scripted", "outcomes": "outcomes.txt", "presenter": presenter}
    lab.write(mated(id="a", **TWO), mated(id="b", **TWO), words="match", bench=bench)
    with lab.start("run", lab.file, "--follow") as process:
        process.stdin.write(b"\n")
        process.stdin.flush()
        await asyncio.to_thread(process.stdout.readline)
        seen = lab.status().seq
        results = await asyncio.gather(
            lab.evaluation.submit(Skip("b", subjects=["S2"]), replace(TESTER, seen=seen)),
            lab.evaluation.submit(Skip(subjects=["S2"]), replace(EVALUATOR, seen=seen)),
            return_exceptions=True,
        )
        process.kill()
    (refusal,) = filter(None, results)
    assert isinstance(refusal, Outdated)
    assert "S2" in str(refusal)
