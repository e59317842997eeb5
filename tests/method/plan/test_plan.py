"""Who presents, in what order, and who takes over from someone who cannot enrol."""

from collections import Counter

from tests.support.lab import attack, ef01, mated, non_mated

FINGERS = "id,person\nA1,A\nA2,A\nB1,B\nC1,C"


async def test_phase_2_comes_first_and_reserves_wait(lab):
    settings = [{"id": "a"}, {"id": "b"}, {"id": "spare"}]
    tests = attack(controls=0), mated(settings=settings, min_settings=2, min_subjects=2)
    await lab.write(*tests, words="match " * 5).run()
    assert [(a.role, a.test, a.setting, a.subject) for a in lab.attempts()] == [
        ("enrolment", "mated", "a", "S1"),
        ("trial", "mated", "a", "S1"),
        ("enrolment", "mated", "a", "S2"),
        ("trial", "mated", "a", "S2"),
        ("trial", "mated", "b", "S1"),
        ("trial", "mated", "b", "S2"),
        ("trial", "attack", "k", "S1"),
    ]


async def test_a_reserve_takes_the_place_of_an_fte_in_every_test(lab):
    bench = ef01(simulator={"cannot_enrol": ["S1"]})
    status = await lab.write(mated(min_subjects=2), attack(), bench=bench).run()
    tries = [(a.attempt, a.outcome) for a in lab.attempts("enrolment") if a.subject == "S1"]
    assert tries == [(1, "ERROR"), (2, "ERROR"), (3, "ERROR")]
    assert [a.subject for a in lab.attempts("trial")] == ["S3", "S2", "S2"]
    assert [(p.kind, p.subject) for p in status.open_points] == [("failure_to_enrol", "S1")]
    assert [test.verdict for test in status.tests] == ["PASS", "FAIL"]
    assert status.verdict == "INCONCLUSIVE"


async def test_an_fte_criterion_decides_in_place_of_the_open_point(lab):
    bench = ef01(simulator={"cannot_enrol": ["S1"]})
    for at_most, verdict in [(0.5, "PASS"), (0.49, "FAIL")]:
        test = mated(max_enrolment_attempts=1, criteria=[{"metric": "fte", "at_most": at_most}])
        status = await lab.write(test, bench=bench, id=verdict).run()
        assert (status.verdict, status.open_points) == (verdict, [])
        assert {rate.metric: rate.value for rate in status.tests[0].rates}["gfrr"] == 0.5


async def test_with_no_reserve_left_the_test_is_short(lab):
    bench = ef01(simulator={"cannot_enrol": ["S2"]})
    status = await lab.write(mated(min_subjects=2), non_mated(), crew=2, bench=bench).run()
    assert status.state == "finished"
    assert [(test.verdict, test.conclusive) for test in status.tests] == [
        ("INCONCLUSIVE", 1),
        ("INCONCLUSIVE", 0),
    ]


async def test_claims_rotate_evenly_and_never_within_a_person(lab):
    await lab.write(
        non_mated(min_subjects=4, min_trials=6), crew=FINGERS, words="non_match " * 24
    ).run()
    pairs = Counter((a.subject, a.claim) for a in lab.attempts("trial"))
    assert len(pairs) == 10
    assert all(count == (3 if subject[0] == "A" else 2) for (subject, _), count in pairs.items())
    assert all(subject[0] != claim[0] for subject, claim in pairs)


async def test_a_retry_keeps_its_claim(lab):
    await lab.write(
        non_mated(min_subjects=3), words="error fault non_match non_match non_match"
    ).run()
    assert [a.claim for a in lab.attempts("trial")] == ["S2", "S2", "S2", "S3", "S1"]


async def test_min_people_passes_over_further_fingers(lab):
    status = await lab.write(
        mated(min_subjects=3, min_people=3), crew=FINGERS, words="match " * 3
    ).run()
    assert [a.subject for a in lab.attempts("trial")] == ["A1", "B1", "C1"]
    assert (status.tests[0].subjects, status.tests[0].people) == (3, 3)


async def test_evaluators_serve_only_in_phase_3(lab):
    crew = "id,person,evaluator\nE,e,yes\nE-thumb,e,\nV,v,no"
    await lab.write(mated(), attack(controls=0), crew=crew, words="match non_match").run()
    assert [(a.test, a.subject) for a in lab.attempts("trial")] == [("mated", "V"), ("attack", "E")]
