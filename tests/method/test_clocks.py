"""The time on each species, as the journal's times give it."""

from datetime import timedelta

import pytest
from msgspec.structs import replace

from biorig.method import events
from biorig.method.plan.next_step import Planner
from biorig.method.profile.profile import Profile
from biorig.method.status import Source
from biorig.method.verdict.grounds import grounds
from biorig.method.vocabulary import Outcome, Role, hours_in_words
from tests.method.plan.test_interleaving import DETECTOR, letter, liveness
from tests.method.steering.labs import EVALUATOR, NOW, TESTER, InMemory
from tests.method.steering.toes import CREW
from tests.method.test_exploration import hand


class Timed(InMemory):
    """Each species has 3 attacks and 1 bona fide TRIAL or more, for each SUBJECT."""

    def __init__(self, **keys):
        super().__init__(liveness(attacks=3, bona_fide=3, **keys), CREW, **DETECTOR)
        self.now = NOW

    def wait(self, minutes):
        self.now += timedelta(minutes=minutes)

    def start(self):
        self._note(events.Started(self.now, TESTER, "1"))
        return self

    def make(self, count=1, minutes=1, wrong=False):
        """Each takes that long, of which the TOE takes 30 s."""
        for _ in range(count):
            place = Planner(self.live).next_step(self.now)
            self.wait(minutes - 0.5)
            self._note(events.Intent(began := self.now, place))
            self.wait(0.5)
            rejects = (letter(place) == "a") != wrong
            outcome = Outcome.NON_MATCH if rejects else Outcome.MATCH
            made = events.Attempt(self.now, place, outcome, began, 30_000, attack_detected=rejects)
            self._note(made)
        return self.live.seq

    @property
    def minutes(self):
        return {c.name: round(60 * c.hours, 6) for c in self.status().tests[-1].clocks}


def test_attacks_and_the_bona_fide_trials_among_them_are_charged_to_their_species():
    lab = Timed().start()
    lab.make(4, minutes=2)
    assert [letter(each.place) for each in lab.attempts()] == list("Baaa")
    assert lab.minutes == {"k0": 8, "k1": 0}
    assert lab.status().tests[-1].settings[0].hours == pytest.approx(8 / 60)
    assert lab.status().tests[0].settings[0].hours is None


def test_pauses_and_long_gaps_and_jumps_do_not_count():
    lab = Timed().start()
    lab.make()
    lab._note(events.Paused(lab.now, TESTER, "paused"))
    lab.wait(10)
    lab.start().make()
    lab.make(minutes=600)
    lab.wait(-90)
    lab._note(events.ClockSet(lab.now, -90 * 60))
    lab.make()
    assert lab.minutes["k0"] == 1 + 1 + 15 + 1


def test_past_the_limit_the_plan_goes_on_and_exploration_does_not():
    lab = Timed(max_hours=0.1).start()
    early = lab.make(1, minutes=2) and lab.make(1, minutes=5, wrong=True)
    late = lab.make(wrong=True)
    clock, other = lab.status().tests[-1].clocks
    assert (clock.is_reached, clock.late_successes, other.is_reached) == (True, [late], False)
    assert early < late
    assert lab.status().tests[-1].successes == 2
    assert grounds(lab.status()) == [
        "The time limit was exceeded for k0 (8 min, of 6 min). 1 success came after it."
    ]
    assert not lab.explore(hand("n"), "spoofs", "k0", "S1", 1)
    assert lab.explore(hand("n"), "spoofs", "k1", "S1", 1)


def test_logged_work_is_on_the_clock_until_it_is_taken_back():
    lab = Timed(max_hours=1).start()
    lab.make()
    assert lab.log_work(TESTER, "spoofs", "k0", None, 0, minutes=59)
    work, success = lab.live.seq, lab.make(wrong=True)
    assert lab.log_work(TESTER, "spoofs", "k0", "S1", 1)
    assert lab.status().tests[-1].clocks[0].late_successes == [success, lab.live.seq]
    assert lab.take_back_work(EVALUATOR, work)
    assert (lab.minutes["k0"], lab.status().tests[-1].clocks[0].late_successes) == (3, [])


def test_a_limit_for_each_subject_spans_the_species():
    lab = Timed(subjects=2, max_hours=1, hours_per="subject").start()
    for species in ("k0", "k1"):
        assert lab.log_work(TESTER, "spoofs", species, "S1", 0, minutes=30)
    reached = [clock.name for clock in lab.status().tests[-1].clocks if clock.is_reached]
    assert reached == ["SUBJECT S1"]
    assert not lab.explore(hand("n"), "spoofs", "k0", "S1", 1)
    assert lab.explore(hand("n"), "spoofs", "k0", "S2", 1)


def test_the_subjects_clocks_are_in_the_crews_order():
    lab = Timed(max_hours=1, hours_per="subject")
    assert lab.recruit("A")
    for subject in ("A", "S2", "S1"):
        assert lab.log_work(TESTER, "spoofs", "k0", subject, 0)
    assert [c.subject for c in lab.status().tests[-1].clocks if c.subject] == ["S1", "S2", "A"]


@pytest.mark.parametrize(("minutes", "hours"), [((0, 6, 900), 0.1), ((0, None, 9), None)])
def test_a_table_gives_what_its_times_allow(minutes, hours):
    lab = Timed(max_hours=1)
    source = Source("", 3, 1, (), {}, {}, {}, ())
    lab.live = lab._folded([replace(lab.journal[0], source=source)])
    for number, minute in enumerate(minutes, 1):
        began = None if minute is None else NOW + timedelta(minutes=minute)
        place = events.Place("spoofs", "k0", "S1", Role.TRIAL, number, 1)
        lab._note(events.Attempt(NOW, place, Outcome.NON_MATCH, began, None, row=events.Row(2)))
    assert lab.status().tests[-1].clocks[0].hours == hours
    assert any("not known" in line for line in grounds(lab.status())) == (hours is None)


def test_hours_per_needs_a_limit():
    with pytest.raises(ValueError, match="give max_hours too"):
        Profile.model_validate(liveness(hours_per="subject"))


def test_a_time_is_never_rounded_up_to_its_limit():
    words = [hours_in_words(hours) for hours in (0, 0.01, 0.1, 7.9999, 8, None)]
    assert words == ["0 s", "36 s", "6 min", "7 h 59 min", "8 h", "not known"]
