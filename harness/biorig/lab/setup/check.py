"""Validating a lab's files, and the plan that they make."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from biorig.files.evaluation import is_profile, read_profile
from biorig.files.formats.toml import read_toml
from biorig.lab.setup.found_corpus import FoundCorpus, Survey
from biorig.lab.setup.load import Setup, load
from biorig.method import readiness
from biorig.method.profile.profile import Profile
from biorig.method.profile.scenario_test import Test
from biorig.method.vocabulary import Level, Presentation


@dataclass(frozen=True)
class PlannedTest:
    id: str
    phase: int
    presentation: Presentation
    settings: list[str]
    subjects: int
    trials_each: int
    required: int
    max_attempts: int
    controls: int
    # The pairs that a technology TEST's corpus gives, if the matcher can use every sample.
    mated: int | None = None
    non_mated: int | None = None

    @property
    def pairs_in_words(self) -> str:
        return f"{self.mated:,} mated and {self.non_mated:,} non-mated pairs"


@dataclass(frozen=True)
class Plan:
    profile: str
    tests: list[PlannedTest]
    not_tested: list[str]
    cautions: list[str]
    procedure: list[str]  # what the table of TESTs does not show, in sentences
    # These are None for a profile alone.
    id: str | None = None
    level: Level | None = None
    subjects: int | None = None
    people: int | None = None
    simulated: bool | None = None
    corpora: list[FoundCorpus] = field(default_factory=list)


def check(file: str | Path) -> Plan:
    """Validates an evaluation file or a profile, and returns its plan. It touches no device."""
    path = Path(file)
    if is_profile(read_toml(path)):
        return plan_of_profile(read_profile(path))
    return plan_of(load(path))


def plan_of_profile(profile: Profile) -> Plan:
    cautions = list(readiness.cautions(profile, Level.BASIC, []))
    return Plan(
        profile.name,
        _plan(profile, Survey()),
        profile.not_tested(),
        cautions,
        [*_procedure(profile)],
    )


def plan_of(setup: Setup) -> Plan:
    setup.refuse_too_few()
    setup.refuse_ungrouped()
    setup.refuse_damaged_pictures()
    return Plan(
        profile=setup.profile.name,
        tests=_plan(setup.profile, setup.survey),
        not_tested=setup.profile.not_tested(setup.wiring.traits.enrols),
        cautions=setup.cautions + setup.survey.cautions,
        procedure=[*_procedure(setup.profile)],
        id=setup.file.id,
        level=setup.file.level,
        subjects=len(setup.crew),
        people=len({row.person for row in setup.crew}),
        simulated=setup.simulated,
        corpora=setup.survey.corpora,
    )


def _procedure(profile: Profile) -> Iterator[str]:
    if profile.test and not any(test.kind.needs_reference for test in profile.test):
        yield "Nobody enrols: the TOE only tells bona fide presentations from attacks."
    for test in profile.attacks:
        if plan := test.interleave:
            yield (
                f"TEST {test.id}: each SUBJECT makes {plan.in_words}, and the rest after their "
                f"last. Those count in TEST {plan.test}, and serve as controls."
            )
        if test.max_hours:
            each = "SUBJECT" if test.hours_per == "subject" else "species"
            yield f"TEST {test.id}: the limit for each {each} is {test.max_hours:g} hours."
        if test.max_cost is not None:
            cost = f"{test.max_cost:g} {test.currency}"
            yield f"TEST {test.id}: the limit for each ARTEFACT is {cost}."


def _plan(profile: Profile, survey: Survey) -> list[PlannedTest]:
    technology = [
        PlannedTest(
            test.id,
            test.phase,
            test.presentation,
            [],
            test.min_subjects,
            test.min_trials,
            test.min_subjects * test.min_trials,
            1,
            0,
            *survey.pairs.get(test.id, (None, None)),
        )
        for test in profile.technology_test
    ]
    return sorted([*map(_planned, profile.run_order), *technology], key=lambda test: test.phase)


def _planned(test: Test) -> PlannedTest:
    return PlannedTest(
        id=test.id,
        phase=test.phase,
        presentation=test.kind.presentation,
        settings=[setting.id for setting in test.planned_settings],
        subjects=test.min_subjects,
        trials_each=test.min_trials,
        required=test.required,
        max_attempts=test.max_attempts,
        controls=test.controls,
    )
