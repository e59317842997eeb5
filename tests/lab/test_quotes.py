"""A quote's counts against real runs, its times, and the ways to ask for one."""

import json
from datetime import timedelta

import pytest

import biorig
from biorig.files.formats.toml import read_toml
from biorig.lab.setup.templates import file_of
from biorig.method import events
from biorig.method.plan.next_step import Planner
from biorig.method.vocabulary import RULES, Outcome, Role, Staff
from biorig.runner.recorder import now
from tests.importing.sheets import imported, written
from tests.support.lab import ROOT, attack, mated, non_mated, open_lab

TWO = [{"id": "dry", "conditions": [{"name": "light", "at_least": 5}]}, {"id": "wet"}]
TESTS = (
    mated(min_subjects=4, min_people=3, min_trials=2, settings=TWO),
    non_mated(min_subjects=3, min_trials=2, retry_non_match=True),
    attack(min_subjects=2, min_trials=2, retry_non_match=True),
)
CREW = "id,person,evaluator\nE,E,yes\nA1,A,\nA2,A,\nA3,A,\nB,B,\nC,C,\nD,D,"
AT_ONE_VISIT = {"nesting": "subject-test-setting", "overlap_phases": True, "justification": "Once."}
MANUAL = {"adapter": "manual", "mode": "verifies"}


def plan(lab, *true, **options):
    return open_lab(lab.store).plan(lab.file, *true, **options)


@pytest.mark.parametrize("order", [{}, AT_ONE_VISIT], ids=["standard", "subject first"])
@pytest.mark.parametrize("holds_one", [False, True], ids=["holds all", "holds one"])
async def test_its_counts_are_those_of_a_run_without_errors(lab, order, holds_one):
    simulator = {"fta": 0, "fnmr": 0, "fmr": 0, "species": {"k": {"accept": 0, "fta": 0}}}
    bench = read_toml(ROOT / "examples/serial-lines/evaluation.toml")["bench"]
    bench |= {"simulator": simulator, "holds_one": holds_one, "settle_s": 0.001}
    lab.write(*TESTS, crew=CREW, bench=bench, order=order)
    found = plan(lab)
    assert not lab.store.exists()
    status = await lab.run(conditions={"light": "9"})
    made, enrolments = lab.attempts("trial", "control"), lab.attempts("enrolment")
    assert (status.verdict, found.pass_chance) == ("PASS", 1)
    assert (found.attempts, found.enrolments) == (len(made), len(enrolments))
    assert (found.enrolments > 6) == holds_one
    assert found.trials == status.trials_done
    assert found.people == len({each.subject[0] for each in made})
    assert [test.attempts for test in found.tests] == [test.attempts for test in status.tests]
    assert open_lab(lab.store).plan("e") == found
    assert (found.bench_guessed, found.holding_one) == (False, None)


def test_visits_follow_from_the_order_the_partners_and_the_waits(lab):
    def visits(*tests, **keys):
        lab.write(*tests, crew=4, bench=MANUAL, **keys)
        return (found := plan(lab)).visits, found.waiting_hours

    twice = mated(min_subjects=4, settings=TWO)
    assert visits(twice) == (8, 0)
    assert visits(twice, attack(min_subjects=4), order=AT_ONE_VISIT) == (4, 0)
    assert visits(non_mated(min_subjects=4), order=AT_ONE_VISIT) == (8, 0)
    assert visits(mated(min_subjects=4, min_hours_after_enrolment=24)) == (8, 24)


def test_hours_are_the_steps_at_their_times(lab):
    lab.write(mated(min_subjects=3, min_trials=4), attack(), profile={"operator": True})
    times = {"attempt": 9, "attack": "30s", "enrolment": "2min", "block": 45, "visit": 0}
    found = plan(lab, times=times)
    assert found.hours == pytest.approx((14 * 9 + 30 + 3 * 120 + 4 * 45 + 13 * 30) / 3600, abs=1e-4)
    assert [each.time.source for each in found.steps] == [*["given"] * 5, "default"]
    for wrong, words in (({"atack": 1}, "did you mean attack"), ({"visit": -1}, "no time")):
        with pytest.raises(biorig.BadInput, match=words):
            plan(lab, times=wrong)


async def timed(lab):
    """An evaluation on a real bench, with a night between two sittings and a break in one."""
    lab.write(mated(min_subjects=3, min_trials=4), attack(min_trials=3, controls=0), bench=MANUAL)
    open_lab(lab.store).create(lab.file)
    with lab.loaded(claimed=True) as loaded:
        at, by, note = now(), events.Actor("the tester", Staff.TESTER), loaded.recorder.note
        planner = Planner(loaded.evaluation)
        for number in range(18):
            if number in (0, 7):
                note(events.Started(at := at + timedelta(hours=12), by, "", rules=RULES))
            place = planner.next_step(at)
            is_enrolment = place.role is Role.ENROLMENT
            seconds = 50 if is_enrolment else {"mated": 8, "attack": 25}[place.test]
            seconds += 40 * (place.trial == 1 and not is_enrolment) + 3600 * (number == 3)
            note(events.Intent(at := at + timedelta(seconds=seconds), place))
            reference = place.subject if is_enrolment else None
            note(events.Attempt(at, place, Outcome.MATCH, at, 1, reference=reference))
        await loaded.recorder.commit()


async def test_times_are_taken_from_the_pace_within_sittings(lab):
    await timed(lab)
    found = plan(lab, times_from="e", times={"enrolment": 70})
    assert {each.step: (each.time.seconds, each.time.source) for each in found.steps} == {
        "attempt": (8, "measured"),
        "attack": (25, "measured"),
        "enrolment": (70, "given"),
        "block": (40, "measured"),
        "visit": (300, "default"),
    }


async def test_a_simulated_evaluation_gives_no_times(lab):
    await lab.write(mated(min_trials=3), words="match " * 3).run()
    with pytest.raises(biorig.NotAllowed, match="was simulated"):
        plan(lab, times_from="e")


async def test_an_imported_evaluation_gives_no_times(lab):
    await imported(written(lab, mated(min_trials=2)), "subject,result\nA,match\nA,match")
    with pytest.raises(biorig.NotAllowed, match="was imported"):
        plan(lab, times_from="e")


def test_what_could_not_be_run_at_its_level_is_not_quoted(lab):
    opened = open_lab(lab.store)
    opened.create(lab.write(attack(), bench=MANUAL).file)
    for source in (lab.file, lab.folder / "profile.toml", "e", "fido-biolevel-2"):
        with pytest.raises(biorig.BadInput, match="is an attack at level high"):
            opened.plan(source, level="high")
    with pytest.raises(biorig.BadInput, match="is an attack at level high"):
        plan(written(lab, attack(), level="high"))
    assert plan(lab, level="basic").pass_chance == 1


def test_a_copy_of_a_bundled_profile_has_its_level_and_any_other_is_a_guess(lab):
    def level():
        found = open_lab(lab.store).plan(file)
        return found.level, found.level_guessed

    file, text = lab.folder / "profile.toml", file_of("cen-face-high").read_text()
    file.write_text(text)
    assert level() == ("high", False)
    file.write_text(text.replace('description = "', 'description = "Ours. ', 1))
    assert level() == ("high", True)
    lab.write(attack(), profile={"max_attack_potential": "basic"})  # its species is not rated
    assert level() == ("basic", True)


def test_without_a_bench_it_also_counts_for_a_toe_that_holds_one(lab):
    known = plan(lab.write(*TESTS, crew=4, bench={"adapter": "manual"}))
    found = plan(written(lab, *TESTS)).holding_one
    assert found.enrolments == known.enrolments > plan(lab).enrolments
    assert plan(written(lab, mated(min_hours_after_enrolment=1))).holding_one is None


def test_a_wrong_name_is_told_for_what_it_is(lab):
    with pytest.raises(biorig.BiorigError, match=r"nope\.toml: No such file"):
        open_lab(lab.store).plan("nope.toml")
    with pytest.raises(biorig.BadInput, match=r"one of: mated, dry, wet, again$"):
        plan(lab.write(mated(settings=TWO), mated(id="again", settings=TWO)), {"frr:nope": 0.1})


def test_the_command_says_why_nothing_could_pass(lab):
    criteria = [{"metric": "fnmr", "at_most": 0.05, "at_fmr": 0.001}]
    test = {"id": "t", "corpus": "c", "min_subjects": 20, "min_trials": 1, "criteria": criteria}
    lab.write(profile={"technology_test": [test]})
    shown = lab.cli("plan", "profile.toml").stdout
    assert "would not pass: TEST t is INCONCLUSIVE, as FNMR at FMR 0.1% has a criterion" in shown
    assert "level basic (a guess" in shown
    assert "Step" not in shown


def test_a_job_is_quoted_before_it_has_a_crew_a_bench_or_a_corpus(lab):
    lab.file.write_text(
        'id = "e"\nprofile = "fido-biolevel-2"\nlevel = "basic"\ncrew = "crew.csv"\n'
        'toe = { name = "Key" }'
    )
    (lab.folder / "crew.csv").write_text("id,consent\nA,yes\nB,no\nC,withdrawn")
    found = plan(lab)
    assert (found.trials, found.attempts, found.enrolments) == (2_350, 11_170, 25)
    assert (found.people, found.people_lacking) == (25, 23)


def test_what_is_too_large_is_refused_at_once(lab):
    with pytest.raises(biorig.BadInput, match="10,000,000 ATTEMPTs, and a plan takes up to"):
        plan(lab.write(mated(min_trials=10_000_000)))


def test_the_command(lab):
    lab.write(mated(min_subjects=3, min_trials=2, max_test_non_matches=1))
    found = json.loads(lab.cli("plan", "profile.toml", "--true", "frr=10%", "--json").stdout)
    assert (found["attempts"], found["enrolments"]) == (6, 3)
    assert found["pass_chance"] == pytest.approx(0.9**6, abs=0.01)
    shown = lab.cli("plan", "fingerprint-example", "--time", "visit=0").stdout
    assert "253 ATTEMPTs for 235 TRIALs, and 10 enrolments: 10 people, 39 visits" in shown
    assert "a single reference, such as a phone, takes" in shown
    refused = lab.cli("plan", lab.file, "--true", "frr=7")
    assert (refused.returncode, refused.stderr[:20]) == (2, "biorig: --true > frr")
    assert not lab.store.exists()
