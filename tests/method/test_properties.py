"""Invariants, over random profiles and outcomes, through the real runner and store."""

import asyncio
import tempfile
from collections import defaultdict
from dataclasses import replace
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.lab import LabFolder, attack, mated, non_mated

WORDS = ["match", "non_match", "attack_detected", "error", "fault"]
small = st.integers(1, 3)


@st.composite
def a_test(draw, id_, kinds=("mated", "non_mated", "impostor", "concealer")):
    keys = {
        "id": id_,
        "settings": [{"id": f"k{n}"} for n in range(draw(st.integers(1, 2)))],
        "max_attempts": draw(small),
        "min_subjects": draw(small),
        "min_trials": draw(small),
    }
    kind = draw(st.sampled_from(kinds))
    if kind == "concealer":
        keys |= {"attack": kind, "error_evades": draw(st.booleans())}
    else:
        keys["retry_non_match"] = draw(st.booleans())
    if kind == "non_mated":
        return non_mated(**keys)
    keys["error_is_non_match"] = draw(st.booleans())
    if kind == "mated":
        return mated(**keys, max_test_non_matches=draw(small))
    return attack(**keys, max_test_matches=draw(small), controls=draw(st.integers(0, 2)))


@st.composite
def scripts(draw):
    weights = [draw(st.integers(1, 9)) for _ in WORDS[:-1]] + [draw(st.integers(0, 2))]
    return " ".join(Random(draw(st.integers(0, 2**32))).choices(WORDS, weights, k=1000))


profiles = st.tuples(a_test("one"), a_test("two"))


async def to_the_end(lab):
    while (status := await lab.run()).state == "paused":
        assert "3 bench faults in a row" in status.state_reason
    return status


@settings(max_examples=60)
@given(profiles, scripts())
def test_no_trial_goes_past_max_attempts_or_stops_early(tests, script):
    with tempfile.TemporaryDirectory() as folder:
        lab = LabFolder(folder).write(*tests, words=script)
        status = asyncio.run(to_the_end(lab))
        trials = defaultdict(list)
        for a in lab.attempts("trial", "control"):
            if a.outcome != "VOID":
                trials[a.test, a.role, a.setting, a.subject, a.trial].append(a)
        assert lab.evaluation.verify().sound

    by_id = {test["id"]: test for test in tests}
    for (id_, role, *_), made in trials.items():
        test = by_id[id_]
        retried = {"NON_MATCH"} if test.get("retry_non_match") else set()
        if not (test.get("error_evades") and role == "trial"):
            retried.add("ERROR")
        assert [a.attempt for a in made] == list(range(1, len(made) + 1))
        assert len(made) <= test["max_attempts"]
        assert all(a.outcome in retried for a in made[:-1])
        assert made[-1].outcome not in retried or len(made) == test["max_attempts"]
    for test in status.tests:
        ran = sum(key[:2] == (test.id, "trial") for key in trials)
        assert test.trials.match + test.trials.non_match + test.trials.error == ran
        assert test.conclusive <= ran <= test.required


def untimed(status):
    return [
        replace(test, clocks=[], settings=[replace(each, hours=None) for each in test.settings])
        for test in status.tests
    ]


@settings(max_examples=30)
@given(profiles, scripts(), st.lists(st.integers(1, 8), min_size=1, max_size=5))
def test_a_run_with_pauses_equals_an_unbroken_one(tests, script, sittings):
    async def both(folder):
        whole = LabFolder(f"{folder}/whole").write(*tests, words=script)
        broken = LabFolder(f"{folder}/broken").write(*tests, words=script)
        for attempts in sittings:
            await broken.run_until(attempts)
        expected, found = await to_the_end(whole), await to_the_end(broken)
        assert broken.counted() == whole.counted()
        assert (found.verdict, untimed(found)) == (expected.verdict, untimed(expected))

    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(both(folder))


@settings(max_examples=40)
@given(
    a_test("one", ["impostor", "concealer"]),
    st.integers(0, 30),
    st.sampled_from(["error", "fault"]),
)
def test_a_sensor_that_dies_never_passes_for_resisting(test, lives, symptom):
    """The sensor accepts all who are bona fide and stops every attack, until it dies."""
    stops = "match" if test.get("attack") else "non_match"
    attacks = (
        [stops] * test["min_trials"] * (test["max_attempts"] if test.get("retry_non_match") else 1)
    )
    frame = ["match"] * min(test["controls"], 1)
    healthy = (frame + attacks + frame) * test["min_subjects"] * len(test["settings"])
    # Without controls, nothing but a SETTING of only ERRORs can give it away.
    lives = min(lives, len(healthy) - 1) if test["controls"] else 0
    with tempfile.TemporaryDirectory() as folder:
        lab = LabFolder(folder).write(test, words=" ".join(healthy[:lives] + [symptom] * 500))
        status = asyncio.run(lab.run())
    assert status.verdict != "PASS"
    assert status.tests[0].meaning != "resisted" or not test["controls"]
