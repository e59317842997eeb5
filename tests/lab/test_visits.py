"""People come on different days, in any order, and not all of them may be presented."""

from datetime import timedelta

import pytest

from biorig.errors import BadInput
from biorig.lab.setup.check import check
from biorig.runner import recorder
from tests.support.lab import TESTER, attack, ef01, mated, non_mated

TWO = [{"id": "a"}, {"id": "b"}]
MANY = "match " * 99


def order(nesting="test-setting-subject", overlap=False):
    return {"nesting": nesting, "overlap_phases": overlap, "justification": "one visit each"}


def ran(lab):
    return " ".join(f"{a.test[0]}{a.setting}{a.subject[1:]}" for a in lab.attempts("trial"))


async def test_in_the_standard_order_a_visit_ends_with_the_setting(lab):
    status = await lab.write(mated(settings=TWO, min_subjects=3), words=MANY).run(present=["s3,S1"])
    assert ran(lab) == "ma3 ma1"
    assert status.state == "paused"
    assert "not present" in status.state_reason
    blocks = lab.evaluation.outstanding().blocks
    assert [(b.subject, b.setting, b.waits_for) for b in blocks] == [
        ("S2", "a", None),
        *((subject, "b", "order") for subject in ("S1", "S2", "S3")),
    ]
    assert (await lab.run()).verdict == "PASS"
    assert ran(lab) == "ma3 ma1 ma2 mb1 mb2 mb3"


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [
        (order("Test, Subject, Setting"), "ma1 mb1 ma2 mb2 xk1 xk2 ak1 ak2"),
        (order("subject-test-setting"), "ma1 mb1 xk1 ma2 mb2 xk2 ak1 ak2"),
        (order("subject-test-setting", True), "ma1 mb1 xk1 ak1 ma2 mb2 xk2 ak2"),
    ],
)
async def test_other_orders(lab, chosen, expected):
    two = {"min_subjects": 2}
    tests = mated(settings=TWO, **two), mated(id="x", **two), attack(controls=0, **two)
    await lab.write(*tests, words=MANY, order=chosen).run()
    assert ran(lab) == expected
    assert [e.reason for e in lab.evaluation.log() if e.is_amendment] == ["one visit each"]


async def test_another_order_needs_a_justification_and_later_an_evaluator(lab):
    test = mated(settings=TWO, min_subjects=2)
    with pytest.raises(BadInput, match="needs a justification"):
        check(lab.write(test, order={"overlap_phases": True}).file)
    await lab.write(test, words=MANY).run(present=["S1"])
    lab.write(test, words=MANY, order=order("subject-test-setting"))
    with pytest.raises(BadInput, match="biorig amend"):
        await lab.run(present=["S1"])
    with pytest.raises(BadInput, match="only an evaluator may"):
        await lab.amend(TESTER)
    await lab.amend()
    await lab.run(present=["S1"])
    assert ran(lab) == "ma1 mb1"


async def test_a_reserve_who_comes_gets_a_seat_but_never_that_of_someone_with_results(lab):
    tests = mated(min_subjects=2), mated(id="x", min_subjects=2)
    await lab.write(*tests, crew=4, words="non_match " + MANY).run(present=["S2"])
    await lab.run(present=["S4", "S3"])
    status = await lab.run()
    assert ran(lab) == "mk2 mk4 xk4 xk2"
    assert status.state == "finished"
    assert lab.evaluation.outstanding().reserves == ["S1", "S3"]


async def test_a_seat_is_not_given_up_where_min_people_needs_it(lab):
    crew = "id,person\nA1,A\nA2,A\nB1,B"
    await lab.write(mated(min_subjects=2, min_people=2), crew=crew, words=MANY).run(present=["A"])
    assert [a.subject for a in lab.attempts("trial")] == ["A1"]


async def test_a_stranger_is_refused_before_anything_is_written(lab):
    with pytest.raises(BadInput, match="nobody in the crew is 'S9'"):
        await lab.write(mated(), words=MANY).run(present=["S9"])
    assert not lab.store.exists()


async def test_the_first_visitor_has_nobody_to_claim(lab):
    lab.write(non_mated(min_subjects=3), words="non_match " * 3)
    assert "a SUBJECT whom it claims" in (await lab.run(present=["S2"])).state_reason
    await lab.run(present=["S1"])
    assert [(a.subject, a.claim) for a in lab.attempts("trial")] == [("S1", "S2")]
    assert (await lab.run()).verdict == "PASS"


async def test_time_since_enrolment(lab, monkeypatch):
    lab.write(mated(min_subjects=2, min_hours_after_enrolment=24), words=MANY)
    status = await lab.run()
    assert [a.role for a in lab.attempts()] == ["enrolment"] * 2
    assert "after an enrolment (the first is ready at" in status.state_reason

    class Later(recorder.datetime):
        @classmethod
        def now(cls, zone):
            return real.now(zone) + timedelta(hours=hours)

    real = recorder.datetime
    monkeypatch.setattr(recorder, "datetime", Later)
    for hours, state in [(23.9, "paused"), (24.1, "finished")]:  # noqa: B007
        assert (await lab.run()).state == state
    assert lab.evaluation.verify().sound


async def test_practice_counts_for_nothing(lab):
    lab.write(mated(settings=TWO, max_test_non_matches=1), words="non_match error match match")
    status = await lab.run(practice=2)
    assert [(a.role, a.trial) for a in lab.attempts()][1:4] == [
        ("practice", 1),
        ("practice", 2),
        ("trial", 1),
    ]
    assert (status.verdict, status.tests[0].attempts) == ("PASS", 2)


async def test_nobody_is_presented_without_consent(lab):
    def crew(*consents):
        return "id,consent\n" + "\n".join(f"S{n},{word}" for n, word in enumerate(consents, 1))

    test = mated(min_subjects=3)
    lab.write(test, words=MANY, crew=crew("withdrawn", "", "2026-01-04", "yes"))
    assert "consent" in (await lab.run()).state_reason
    assert ran(lab) == "mk3 mk4"
    lab.write(test, words=MANY, crew=4)  # losing the column gives nobody's consent
    assert (await lab.run()).state == "paused"
    lab.write(test, words=MANY, crew=crew("yes", "yes", "yes", "yes"))
    assert (await lab.run()).verdict == "PASS"
    assert ran(lab) == "mk3 mk4 mk2"


async def test_who_withdraws_is_neither_presented_nor_claimed_and_comes_off_the_toe(lab):
    await lab.write(non_mated(min_subjects=3, min_trials=2), bench=ef01()).run_until(4)
    before = len(lab.attempts())
    await lab.do("withdraw_consent", TESTER, person="S2")
    status = await lab.run()
    assert all("S2" not in (a.subject, a.claim) for a in lab.attempts()[before:])
    assert (status.state, status.verdict) == ("finished", "INCONCLUSIVE")
    kinds = [event["event"] for event in lab.events()]
    assert kinds[kinds.index("consented") :][3:5] == ["removing", "removed"]


async def test_conditions_are_recorded_for_each_block_and_hold_it_up(lab):
    lux = {"name": "Lux", "at_least": 100, "at_most": 500}
    settings = [
        {"id": "a", "conditions": [lux, {"name": "meter"}]},
        {"id": "b", "conditions": [{"name": "lux", "at_most": 10}]},
    ]
    lab.write(mated(settings=settings, min_subjects=2), words=MANY)
    assert "needs Lux (must be at least 100 and at most 500)" in (await lab.run()).state_reason
    status = await lab.run(conditions={"lux": "300,5", "meter": "LM-2"})
    assert "lux is 300.5, and SETTING b needs at most 10" in status.state_reason
    assert ran(lab) == "ma1 ma2"
    assert (await lab.run(conditions={"LUX": "10"})).verdict == "PASS"
    measured = [e["values"] for e in lab.events() if e["event"] == "measured"]
    first = {"Lux": 300.5, "meter": "(in a note)"}
    assert measured == [first] * 2 + [{"lux": 300.5}] + [{"lux": 10}] * 2
    told = [entry.what for entry in lab.evaluation.log() if entry.kind == "measured"]
    assert told[0] == "measured for S1 in mated > a: Lux = 300.5, meter = LM-2"


def test_a_tester_is_asked_until_the_value_is_right(lab):
    settings = [{"id": "a", "conditions": [{"name": "lux", "unit": "lx", "at_most": 2000}]}]
    bench = {"adapter": "scripted", "outcomes": "outcomes.txt", "presenter": {"kind": "terminal"}}
    lab.write(mated(settings=settings, min_subjects=2), words=MANY, bench=bench)
    done = lab.cli("run", lab.file, keys="\nbright\n1,500\n2500\n1500 lx\n\n\n\n\n")
    assert done.returncode == 0
    assert "decimals or thousands" in done.stderr
    values = [e["values"]["lux"] for e in lab.events() if e["event"] == "measured"]
    assert values == [2500, 1500, 1500]


async def test_attacks_wait_for_their_artefacts_and_record_them(lab):
    register = lab.folder / "artefacts.csv"
    register.write_text("ID;Species;Source;Made\nS1-x;K;S1;4.1.2027\nS1-y;k;s1;2027-01-05\n")
    test = attack(controls=0, min_subjects=2, min_trials=4)
    lab.write(test, words="non_match " * 8, artefacts="artefacts.csv")
    assert "an ARTEFACT" in (await lab.run(attacker="second tester")).state_reason
    register.write_text(register.read_text() + "S2-z;k;S2;5 Jan 2027\n")
    assert (await lab.run(by="first tester")).state == "finished"
    assert [(a.artefact, a.attacker) for a in lab.attempts("trial")] == [
        *[("S1-x", "second tester")] * 2,
        *[("S1-y", "second tester")] * 2,
        *[("S2-z", "first tester")] * 4,
    ]
    assert "S1" not in str(lab.events())
    register.write_text(register.read_text().replace("S1-x;K;S1", "S1-x;K;S2"))
    with pytest.raises(BadInput, match="ARTEFACT 'S1-x' > source was 'S1' and is now 'S2'"):
        await lab.run()


async def test_the_make_up_is_of_people_who_have_a_seat(lab):
    crew = "id,person,Age\nA1,A,30\nA2,A,\nB,,31\nC,,\nreserve,,70"
    quota = [{"column": "age", "groups": ["18-30", "31-50", "51+"], "at_least": 0.25}]
    lab.write(mated(min_subjects=4), crew=crew, words=MANY, profile={"quota": quota})
    assert [c for c in check(lab.file).cautions if "quota" in c] == [
        "Outside its quota: age 51+: 0 of 3 people, and the quota is 25% to 100%."
    ]
    await lab.run(present=["reserve"])
    shares = lab.evaluation.outstanding().make_up
    assert [(s.group, s.people, s.is_met) for s in shares] == [
        ("18-30", 1, True),
        ("31-50", 1, True),
        ("51+", 1, True),
    ]


async def test_a_flawless_toe_does_not_fail_because_people_came_apart(lab):
    """Five people give ten pairs, whoever comes first."""
    criteria = [{"metric": "far", "at_most": 0.17, "confidence": 0.8}]
    lab.write(non_mated(min_subjects=5, min_trials=2, criteria=criteria), crew=5, bench=ef01())
    for people in ("S1,S2", "S3", "S4", "S5"):
        status = await lab.run(present=[people])
    assert (status.state, status.verdict) == ("paused", "INCONCLUSIVE")
    again = {block.subject for block in lab.evaluation.outstanding().blocks}
    assert (await lab.run(present=again)).verdict == "PASS"
    assert len({frozenset((a.subject, a.claim)) for a in lab.attempts("trial")}) == 10


def test_the_options_of_a_visit(lab):
    settings = [{"id": "k", "conditions": [{"name": "lux", "at_most": 9}]}]
    lab.write(attack(settings=settings, controls=0), words="match non_match")
    visit = "--practice", "1", "--condition", "lux=5", "--attacker", "second tester"
    assert lab.cli("run", lab.file, *visit).returncode == 0
    made = [(a.role, a.attacker) for a in lab.attempts()][1:]
    assert made == [("practice", None), ("trial", "second tester")]
