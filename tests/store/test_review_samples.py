"""Samples that are kept for an OPERATOR go with the event that ends the need for them."""

import asyncio
from contextlib import suppress
from random import Random

import pytest

import biorig
from biorig import Control, Listener, Why
from biorig.errors import BadInput, NotFound
from biorig.lab.read import case_samples
from biorig.lab.read.case_samples import Side
from biorig.method.vocabulary import Doubted
from biorig.store.journal.attachments import Attachments
from biorig.store.journal.replay import replay
from tests.store.databases import only_sqlite
from tests.support import photographs
from tests.support.lab import EVALUATOR, TESTER, LabFolder, attack, mated, non_mated, open_lab
from tests.support.photographs import pictured

OPERATOR = Why(by="desk", role="operator")
RETRIED = {"max_attempts": 2, "retry_non_match": True}


@pytest.fixture(autouse=True)
def _photographs(install):
    install("photographs", adapters=photographs.ADAPTERS)


def write(lab, *tests, words="match " * 20, crew=3, **profile):
    profile |= {"operator": True}
    return lab.write(*tests, words=words, crew=crew, bench=photographs.BENCH, profile=profile)


def kept(lab, kind="review"):
    """Whose samples the vault has, and of what. The journal must be sound with just those."""
    assert lab.evaluation.verify().problem is None
    seqs = {int(name) for (name,) in lab.sql("SELECT name FROM samples WHERE kind = ?", kind)}
    return [f"{a.subject} {a.role}" for a in lab.attempts() if a.seq in seqs]


def seen(lab, ticket):
    """Who is on each side of a case."""
    listed = lab.evaluation.call(case_samples.listed, ticket)
    sides = (side for side in Side if getattr(listed, side))
    return [pictured(lab.evaluation.call(case_samples.shown, ticket, s, 1).data) for s in sides]


def tickets(lab):
    return [attempt.ticket for attempt in lab.attempts("trial") if attempt.ticket]


async def rule(lab, ticket, ruling="accept"):
    await lab.evaluation.submit(biorig.Review(ticket, ruling), OPERATOR)


async def test_a_case_has_the_claimed_reference_until_its_ruling(lab):
    tests = non_mated(min_subjects=2), attack(controls=1)
    await write(lab, *tests, crew=2).run()
    first, second, forged = tickets(lab)
    assert kept(lab) == ["S1 enrolment", "S2 enrolment", "S1 trial", "S2 trial", "S1 trial"]
    assert seen(lab, first) == [("1", 1), ("2", 0)]
    assert seen(lab, forged) == [("1", 1), ("1", 0)]

    assert lab.cli("review", "e", first, "reject", "--by", "desk").returncode == 0
    assert kept(lab) == ["S1 enrolment", "S2 trial", "S1 trial"]
    with pytest.raises(NotFound):
        seen(lab, first)
    (table := lab.folder / "rulings.csv").write_text(
        f"ticket,ruling\n{second},reject\n{forged},attack"
    )
    await lab.evaluation.submit(biorig.ImportRulings(table), OPERATOR)
    assert (kept(lab), lab.status().verdict) == ([], "PASS")


async def test_a_reference_stays_while_a_case_can_still_come(lab):
    await write(lab, mated(min_trials=2), words="match").run()
    await rule(lab, *tickets(lab))
    assert kept(lab) == ["S1 enrolment"]
    await lab.say("error error error").run()
    assert (lab.status().state, kept(lab)) == ("finished", [])


async def test_a_ruling_through_a_running_sitting_deletes_too(lab):
    await write(lab, mated(min_trials=100_000), words="match").run()
    (ticket,), control, running = tickets(lab), Control(), asyncio.Event()
    listener = Listener(lambda _: running.set())
    sitting = asyncio.create_task(
        lab.say("error " * 100_000).run(control=control, listener=listener)
    )
    await running.wait()
    await rule(lab, ticket)
    assert not sitting.done()
    control.pause()
    await sitting
    assert kept(lab) == ["S1 enrolment"]


async def test_an_earlier_attempt_stays_since_it_may_become_the_case(lab):
    await write(lab, mated(**RETRIED), words="non_match match error").run()
    earlier, later = tickets(lab)
    with pytest.raises(NotFound):
        seen(lab, earlier)
    assert seen(lab, later) == [("1", 2), ("1", 0)]
    await lab.withdraw(seq=lab.attempts("trial")[1].seq)
    assert kept(lab) == ["S1 enrolment", "S1 trial"]
    await lab.run()
    assert seen(lab, earlier) == [("1", 1), ("1", 0)]
    await rule(lab, earlier)
    assert kept(lab) == []


async def test_a_trial_that_is_skipped_without_a_result_keeps_nothing(lab):
    await write(lab, attack(controls=0, **RETRIED), words="non_match").run()
    assert kept(lab) == ["S1 enrolment", "S1 trial"]
    await lab.do("skip", test="attack")
    assert kept(lab) == ["S1 enrolment"]


async def test_a_withdrawn_enrolment_stays_for_the_cases_that_used_it(lab):
    await write(lab, mated(min_trials=2), words="match").run()
    await lab.withdraw(seq=lab.attempts("enrolment")[0].seq)
    await lab.say("match").run()
    assert kept(lab) == ["S1 enrolment", "S1 trial"] * 2
    await rule(lab, tickets(lab)[0])
    assert kept(lab) == ["S1 enrolment", "S1 trial"]


async def test_an_abort_deletes_all_and_the_cases_can_still_be_ruled(lab):
    await write(lab, mated(min_trials=2), words="match").run()
    await lab.with_file.abort(EVALUATOR)
    assert (kept(lab), seen(lab, *tickets(lab))) == ([], [])
    await rule(lab, *tickets(lab))


@pytest.mark.parametrize("keep_samples", [False, True])
@pytest.mark.parametrize("change", ["erase", "withdraw_consent"])
async def test_whoever_leaves_takes_both_sides_of_their_cases(lab, change, keep_samples):
    tests = mated(min_subjects=2), non_mated(min_subjects=2)
    await write(lab, *tests, crew=2, keep_samples=keep_samples).run()
    await (
        lab.with_file.erase("S2", EVALUATOR) if change == "erase" else lab.do(change, person="S2")
    )
    assert [seen(lab, ticket) for ticket in tickets(lab)] == [[("1", 1), ("1", 0)], [], [], []]
    assert kept(lab) == ([] if keep_samples else ["S1 enrolment", "S1 trial"])


@pytest.mark.parametrize("leaves", [False, True])
async def test_taking_the_samples_from_an_operator_gives_no_pass_unseen(lab, leaves):
    await write(lab, attack(controls=0)).run()
    if leaves:
        await lab.do("withdraw_consent", TESTER, person="S1")
    await rule(lab, *tickets(lab), "attack")
    status = lab.status()
    doubts = [doubt.kind for point in status.open_points for doubt in point.doubts]
    expected = ("INCONCLUSIVE", [Doubted.WITHOUT_SAMPLES]) if leaves else ("PASS", [])
    assert (status.verdict, doubts) == expected


async def test_a_profile_that_keeps_samples_keeps_them_after_the_ruling(lab):
    await write(lab, mated(), keep_samples=True).run()
    assert seen(lab, *tickets(lab)) == [("1", 1), ("1", 0)]
    await rule(lab, *tickets(lab))
    assert (kept(lab), kept(lab, "sample")) == ([], ["S1 enrolment", "S1 trial"])


async def test_they_are_their_persons_data_and_no_pictures_of_the_evaluation(lab):
    await write(lab, mated()).run()
    (trial,) = lab.attempts("trial")
    with pytest.raises(BadInput, match="no picture"):
        lab.evaluation.export_pictures(trial.seq, lab.folder / "pictures")
    exported = lab.evaluation.export_person("S1", lab.folder / "export")
    assert {pictured(f.read_bytes()) for f in exported if f.suffix == ".png"} == {
        ("1", 0),
        ("1", 1),
    }


async def test_verify_finds_one_that_is_lost_and_one_that_was_put_back(lab):
    await write(lab, mated(min_trials=2)).run()
    first, second = (str(each.seq) for each in lab.attempts("trial"))
    await rule(lab, tickets(lab)[0])
    lab.sql("UPDATE samples SET name = ? WHERE kind = 'review' AND name = ?", first, second)
    assert "is still kept" in lab.evaluation.verify().problem
    lab.sql("DELETE FROM samples WHERE kind = 'review' AND name = ?", first)
    assert f"event {second} is missing" in lab.evaluation.verify().problem


async def test_a_ruling_during_a_verification_is_no_loss(lab):
    await write(lab, mated()).run()
    with lab.loaded() as loaded:
        attachments = Attachments()
        for evaluation, event in replay(loaded.journal):
            attachments.expect(evaluation, event)
        await rule(lab, *tickets(lab))
        attachments.check(loaded.journal, evaluation)


async def test_a_backup_says_that_it_holds_them_and_a_restore_heeds_later_withdrawals(lab, caplog):
    await write(lab, mated(min_subjects=2)).run()
    backup, keys = lab.folder / "backup.db", lab.folder / "keys"
    open_lab(lab.store).backup(backup, keys=keys)
    assert "holds 4 sample(s) that are kept only for OPERATORs" in caplog.text
    await lab.do("withdraw_consent", person="S2")

    new = LabFolder(lab.folder / "new")
    open_lab(new.store).restore(backup, EVALUATOR, keys=keys)
    assert kept(new) == ["S1 enrolment", "S1 trial"]
    assert seen(new, tickets(new)[0]) == [("1", 1), ("1", 0)]


@only_sqlite
async def test_in_a_random_history_a_case_has_both_sides_and_nothing_is_left_at_the_end(lab):
    random, ruled, left = Random(0), set(), set()
    tests = (
        mated(min_subjects=2, min_trials=2, **RETRIED),
        non_mated(min_subjects=2, min_trials=2, **RETRIED),
        attack(min_subjects=2, min_trials=2, controls=1, **RETRIED),
    )
    words = random.choices(["match", "non_match", "error"], [3, 3, 2], k=500)
    await write(lab, *tests, words=" ".join(words), crew=4).run_until(3)
    for _ in range(25):
        person, queue, move = f"S{random.randint(1, 4)}", lab.evaluation.queue(), random.random()
        with suppress(BadInput):
            if move < 0.4:
                await lab.run_until(random.randint(1, 5))
            elif move < 0.6 and queue:
                await rule(lab, ticket := random.choice(queue).ticket)
                at = next(a for a in lab.attempts("trial") if a.ticket == ticket)
                ruled.add((at.test, at.subject, at.trial))
            elif move < 0.85:
                await lab.withdraw(seq=random.choice(lab.attempts()).seq)
            elif move < 0.95:
                await lab.do("skip", test=random.choice(tests)["id"], subjects=[person])
            else:
                await lab.do("withdraw_consent", person=person)
                left.add(person)
        waiting = {case.ticket for case in lab.evaluation.queue()}
        for a in (each for each in lab.attempts("trial") if each.ticket in waiting):
            both = [(a.subject[-1], a.attempt), ((a.claim or a.subject)[-1], 0)]
            shown = seen(lab, a.ticket)
            if not (shown == [] and (a.test, a.subject, a.trial) in ruled):  # once ruled, reopened
                assert shown == ([] if left & {a.subject, a.claim} else both)
    if (await lab.run()).state != "finished":
        await lab.do("skip")
        await lab.run()
    for case in lab.evaluation.queue():
        await rule(lab, case.ticket)
    assert kept(lab) == []
