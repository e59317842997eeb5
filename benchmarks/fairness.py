"""How often a good TOE and a bad one pass the TEST of each criterion in the bundled profiles.

The good one errs at a third of the ceiling, and the bad one at twice the ceiling. People differ,
as docs/profiles.md describes. The chances are those of `biorig plan`.
"""

import argparse
from collections.abc import Iterator
from typing import NamedTuple

from biorig.files.evaluation import read_profile
from biorig.lab.read.quotes import design_of
from biorig.lab.setup.templates import file_of, profiles
from biorig.method.profile.profile import Profile
from biorig.method.profile.scenario_test import Criterion, Test
from biorig.method.profile.technology_test import TechnologyTest
from biorig.method.quote.quote import Assumptions, quote
from biorig.method.quote.true_rates import People
from biorig.method.vocabulary import Level, Metric

PEOPLE = People(correlation=0.1, spread=0.5)
GOOD, BAD = 1 / 3, 2  # times the ceiling

AnyTest = Test | TechnologyTest


class Chances(NamedTuple):
    good: float
    bad: float


def criteria_of(profile: str) -> Iterator[tuple[AnyTest, Criterion]]:
    found = read_profile(file_of(profile))
    tests: list[AnyTest] = [*found.test, *found.technology_test]
    # Of a ceiling of 0, there is no third and no double.
    return ((test, each) for test in tests for each in test.criteria if each.at_most)


def chances(test: AnyTest, criterion: Criterion) -> Chances:
    """The TOE errs only in that rate. A bad one has one weak species, and resists the others."""
    is_of_scores = isinstance(test, TechnologyTest)
    tests = {"technology_test" if is_of_scores else "test": [test]}
    design = design_of(Profile(name="Alone", modality="any", **tests), Level.BASIC)
    weak = "" if is_of_scores or not test.kind.is_attack else f":{test.settings[0].id}"
    rates = (
        {criterion.metric: GOOD * criterion.at_most},
        {criterion.metric + weak: BAD * criterion.at_most},
    )
    return Chances(*(quote(design, Assumptions(r, people=PEOPLE)).tests[0].chance for r in rates))


def _row(test: AnyTest, criterion: Criterion) -> str:
    rule = f"{criterion.metric.upper()} {100 * criterion.at_most:g}%"
    if criterion.confidence:
        rule += f", `{criterion.method}` at {criterion.confidence:.0%}"
    size = [test.min_subjects]
    if criterion.metric is not Metric.FTE:
        size.append(test.min_trials)
        if not isinstance(test, TechnologyTest) and len(test.planned_settings) > 1:
            size.append(len(test.planned_settings))
    good, bad = chances(test, criterion)
    return f"{rule} | {' x '.join(map(str, size))} | {good:.1%} | {bad:.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profiles", nargs="*", default=[each.id for each in profiles()])
    print("| Profile | Criterion | Size | Good TOE | Bad TOE |\n|---|---|---|---|---|")
    for name in parser.parse_args().profiles:
        for test, criterion in criteria_of(name):
            print(f"| `{name}` | {_row(test, criterion)} |", flush=True)


if __name__ == "__main__":
    main()
