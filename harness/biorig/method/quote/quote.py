"""A quote: what an evaluation will take, and the chance that a given product passes it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from msgspec import structs

from biorig.method import readiness
from biorig.method.events import Member
from biorig.method.profile.profile import Profile
from biorig.method.profile.scenario_test import Test
from biorig.method.profile.technology_test import TechnologyTest
from biorig.method.quote.chance import Simulation
from biorig.method.quote.corpus import Corpus, rates_of_scores
from biorig.method.quote.design import Design
from biorig.method.quote.obstacles import obstacles
from biorig.method.quote.odds import rates_used
from biorig.method.quote.times import Pace, Step, Time, times_of
from biorig.method.quote.true_rates import People, TrueRates
from biorig.method.quote.walk import Walk
from biorig.method.vocabulary import Level, Metric, Presentation, Role

Work = Mapping[Step, float]  # how often each step is taken, on average


@dataclass(frozen=True)
class Assumptions:
    """What a quote takes the product and the lab to be like."""

    true: Mapping[str, float | str] = field(default_factory=dict)  # others are as low as can be
    times: Mapping[str, float | str] = field(default_factory=dict)  # in seconds, by step
    people: People = field(default_factory=People)
    pace: Pace | None = None


@dataclass(frozen=True)
class QuotedTest:
    """One TEST's part. Counts are expected values, rounded."""

    id: str
    phase: int
    presentation: Presentation
    people: int
    trials: int
    attempts: int  # all presentations but enrolments
    enrolments: int
    visits: int
    hours: float
    comparisons: int  # of a technology TEST
    chance: float | None  # that it is decided for the TOE, and fails no product
    decides: bool  # an extended TEST, or an attack beyond the potential, cannot fail the product


@dataclass(frozen=True)
class QuotedStep:
    step: Step
    count: int
    time: Time
    hours: float


@dataclass(frozen=True)
class QuotedClock:
    """The hours at the bench on one species, with its controls and interleaved TRIALs."""

    test: str
    species: str | None  # None stands for each SUBJECT, where the limit is theirs
    hours: float
    max_hours: float | None

    @property
    def is_over(self) -> bool:
        return bool(self.max_hours and self.hours > self.max_hours)


@dataclass(frozen=True)
class HoldingOne:
    """The totals that differ for a TOE that holds one reference."""

    enrolments: int
    visits: int
    hours: float


@dataclass(frozen=True)
class Quote:
    """What `biorig plan` gives. Counts are expected values, rounded."""

    profile: str
    level: Level
    attempts: int  # all presentations but enrolments: retries, controls and top-ups too
    enrolments: int  # each try counts
    trials: int
    people: int
    people_lacking: int  # of those, how many a crew that is known has yet to get
    visits: int
    hours: float
    waiting_hours: float  # for references to age, beside those hours
    pass_chance: float | None  # None where a TEST judges by group, as is that TEST's own
    pass_chance_error: float | None  # its standard error
    top_up_chance: float  # that some TEST is short at first
    replicas: int
    true: dict[str, float]
    unused: list[str]  # those of the true rates that no TEST depends on
    correlation: float
    spread: float
    times_from: str | None
    tests: list[QuotedTest]
    steps: list[QuotedStep]
    clocks: list[QuotedClock]  # of each attack TEST that has `max_hours` or `interleave`
    cautions: list[str]  # as `check` gives them
    obstacles: list[str]  # why even a product without errors would not pass
    level_guessed: bool
    bench_guessed: bool  # the totals are then for a TOE that holds all references
    holding_one: HoldingOne | None  # with a guessed bench, if such a TOE can run the profile


def quote(design: Design, assumptions: Assumptions) -> Quote:
    """Returns a design's quote. The same arguments always give the same figures."""
    profile = design.profile
    tests = *profile.test, *profile.technology_test
    by_group = {test.id for test in tests if any(criterion.each for criterion in test.criteria)}
    if not by_group:
        return _quote(design, assumptions, profile)
    # The work is the same. The chance would take each group's true rates, and who is in it.
    found = _quote(replace(design, profile=_for_everybody(profile)), assumptions, profile)
    quoted = [replace(test, chance=None) if test.id in by_group else test for test in found.tests]
    return replace(found, tests=quoted, pass_chance=None, pass_chance_error=None)


def _for_everybody(profile: Profile) -> Profile:
    """Returns a profile whose criteria hold for everybody, and not for each group."""
    plain = profile.frozen()
    for test in (*plain["test"], *plain["technology_test"]):
        for criterion in test["criteria"]:
            criterion.update(each=None, times_overall=None)
    return Profile.model_validate(plain)


def _quote(design: Design, assumptions: Assumptions, as_written: Profile) -> Quote:
    profile, (crew, recruits) = design.profile, design.full_crew()
    true, times = (
        TrueRates(assumptions.true, profile),
        times_of(assumptions.times, assumptions.pace),
    )
    corpora = {test.id: Corpus.of(test, profile) for test in profile.technology_test}
    walk = Walk(design, crew)
    simulation = Simulation(walk, true, assumptions.people)
    fte = true.at().get(Metric.FTE, 0)
    costs = _Costs(design, walk, simulation, times, fte)

    tests = [costs.of_scenario(test) for test in profile.run_order]
    tests += [costs.of_corpus(test, corpora[test.id]) for test in profile.technology_test]
    work = costs.total
    cautions = list(readiness.cautions(as_written, design.level, crew, design.traits.enrols))
    return Quote(
        profile=profile.name,
        level=design.level,
        attempts=sum(test.attempts for test in tests),
        enrolments=sum(test.enrolments for test in tests),
        trials=sum(test.trials for test in tests),
        people=costs.people,
        people_lacking=recruits if design.crew else 0,
        visits=sum(test.visits for test in tests),
        hours=costs.hours(work),
        waiting_hours=walk.waiting_hours,
        pass_chance=round(float(simulation.passes.mean()), 4),
        pass_chance_error=round(simulation.error, 4),
        top_up_chance=round(float(simulation.topped_up.mean()), 4),
        replicas=simulation.size,
        true=true.given,
        unused=list(_unused(design, true)),
        correlation=assumptions.people.correlation,
        spread=assumptions.people.spread,
        times_from=assumptions.pace.evaluation if assumptions.pace else None,
        tests=sorted(tests, key=lambda test: test.phase),
        steps=[
            QuotedStep(s, round(n), times[s], costs.hours({s: n})) for s, n in work.items() if n
        ],
        clocks=[each for test in profile.attacks for each in costs.clocks(test)],
        cautions=cautions,
        obstacles=list(obstacles(walk.evaluation, corpora)),
        level_guessed=design.level_guessed,
        bench_guessed=design.bench_guessed,
        holding_one=_holding_one(design, crew, simulation, times, fte),
    )


def _holding_one(
    design: Design,
    crew: tuple[Member, ...],
    simulation: Simulation,
    times: dict[Step, Time],
    fte: float,
) -> HoldingOne | None:
    traits = structs.replace(design.traits, holds_one=True)
    if not design.bench_guessed or any(readiness.refusals(design.profile, design.level, traits)):
        return None
    design = replace(design, traits=traits)
    costs = _Costs(design, Walk(design, crew), simulation, times, fte)
    work = costs.total
    return HoldingOne(round(work[Step.ENROLMENT]), round(work[Step.VISIT]), costs.hours(work))


class _Costs:
    """Adds to the flawless walk what errors cost: retries, top-ups, and those who cannot enrol."""

    def __init__(
        self,
        design: Design,
        walk: Walk,
        simulation: Simulation,
        times: dict[Step, Time],
        fte: float,
    ) -> None:
        self._design, self._walk, self._simulation, self._times = design, walk, simulation, times
        self._replaced = fte / (1 - fte)  # SUBJECTs who fail, for each who enrols
        self.work = {test.id: self._work(test) for test in design.profile.run_order}
        self.total = {step: sum(each[step] for each in self.work.values()) for step in Step}
        everybody = set[str]().union(*walk.people.values())
        self.people = len(everybody) + round(walk.newcomers.total() * self._replaced)

    def hours(self, work: Work) -> float:
        return round(sum(n * self._times[step].seconds for step, n in work.items()) / 3_600, 4)

    def _work(self, test: Test) -> Work:
        walk, profile, replicas = (
            self._walk,
            self._design.profile,
            self._simulation.replicas[test.id],
        )
        classes, made = replicas.classes, replicas.work
        blocks, failed = made.blocks.sum(), walk.newcomers[test.id] * self._replaced
        called_back = blocks - test.required / test.min_trials
        enrolments = walk.enrolments[test.id] + failed * profile.enrolment_attempts(test)
        if self._design.traits.holds_one and test.kind.claims_another:
            enrolments += made.trials.sum() - test.required
        elif self._design.traits.holds_one and test.kind.needs_reference:
            enrolments += called_back
        work: dict[Step, float] = dict.fromkeys(Step, 0)
        work[Step.ATTACK if test.kind.is_attack else Step.ATTEMPT] = made.trials @ classes.attempts
        work[Step.ATTEMPT] += made.control_sides.sum() * classes.controls.attempts
        work[Step.ENROLMENT], work[Step.BLOCK] = enrolments, walk.own_blocks[test.id] + called_back
        work[Step.VISIT] = walk.visits[test.id] + failed + called_back
        work[Step.RULING] = made.trials @ classes.decided if profile.operator else 0
        return {step: float(n) for step, n in work.items()}

    def clocks(self, test: Test) -> Iterator[QuotedClock]:
        """Yields the hours on each species, and on each SUBJECT if the limit is theirs."""
        if not (test.max_hours or test.interleave):
            return
        replicas = self._simulation.replicas
        classes, made = replicas[test.id].classes, replicas[test.id].work
        bona_fide = made.control_sides * classes.controls.attempts
        if test.interleave:
            tries = replicas[test.interleave.test].classes.attempts[0]
            bona_fide += classes.interleaved.sum(axis=(1, 2)) * tries
        steps = Step.ATTACK, Step.ATTEMPT, Step.BLOCK
        rows = zip(made.trials * classes.attempts, bona_fide, made.blocks, strict=True)
        hours: dict[str | None, float] = defaultdict(float)
        for setting, row in zip(test.planned_settings, rows, strict=True):
            hours[setting.species_name] += self.hours(
                dict(zip(steps, map(float, row), strict=True))
            )
        by_subject = test.hours_per == "subject"
        for species, own in hours.items():
            yield QuotedClock(
                test.id, species, round(own, 4), None if by_subject else test.max_hours
            )
        if by_subject:
            each = round(sum(hours.values()) / test.min_subjects, 4)
            yield QuotedClock(test.id, None, each, test.max_hours)

    def of_scenario(self, test: Test) -> QuotedTest:
        work, walk = self.work[test.id], self._walk
        is_beyond = test.kind.is_attack and not self._design.profile.within_potential(test)
        return QuotedTest(
            id=test.id,
            phase=test.phase,
            presentation=test.kind.presentation,
            people=len(walk.people[test.id]) + round(walk.newcomers[test.id] * self._replaced),
            trials=round(self._simulation.replicas[test.id].work.trials.sum()),
            attempts=round(work[Step.ATTEMPT] + work[Step.ATTACK]),
            enrolments=round(work[Step.ENROLMENT]),
            visits=round(work[Step.VISIT]),
            hours=self.hours(work),
            comparisons=0,
            chance=self._chance(test.id),
            decides=not (test.extended or is_beyond),
        )

    def of_corpus(self, test: TechnologyTest, corpus: Corpus) -> QuotedTest:
        return QuotedTest(
            id=test.id,
            phase=test.phase,
            presentation=test.presentation,
            people=corpus.people,
            trials=0,
            attempts=0,
            enrolments=0,
            visits=0,
            hours=0,
            comparisons=sum(corpus.scores),
            chance=self._chance(test.id),
            decides=True,
        )

    def _chance(self, test: str) -> float:
        return round(float(self._simulation.verdicts[test].is_good_for_toe.mean()), 4)


def _unused(design: Design, true: TrueRates) -> Iterator[str]:
    """Yields each rate that was given, and that no TEST there has a use for."""
    uses: list[tuple[set[str], set[Metric]]] = []
    for test in design.profile.test:
        has_own = test.controls and not test.interleave
        kinds = test.kind, test.kind.in_role(Role.CONTROL if has_own else Role.TRIAL)
        places = {"", test.id, *(setting.id for setting in test.planned_settings)}
        uses.append((places, rates_used(kinds[0]) | rates_used(kinds[1])))
    for scores in design.profile.technology_test:
        uses.append(({"", scores.id, *(scores.species or ())}, rates_of_scores(scores)))
    for name in true.given:
        metric, _, place = name.partition(":")
        if not any(place in places and metric in metrics for places, metrics in uses):
            yield name
