"""How long `biorig plan` takes for each bundled profile, start-up included.

Usage: python benchmarks/planning.py [PROFILE ...]

The true rates are none, those near the profile's ceilings (where most replicas must be judged),
the same with ERRORs and people who differ, and those of a product that hardly works.
"""

import sys
from collections.abc import Iterator

from timing import BIORIG, whole

from biorig.files.evaluation import read_profile
from biorig.lab.setup.templates import file_of, profiles

NEAR = 0.8  # times the ceiling
ERRORS = {"fta": 0.15, "apnrr": 0.3, "fte": 0.03, "bpcer": 0.02, "apcer": 0.5}
USELESS = {"fnmr": 0.5, "fmr": 0.5, "iapar": 0.2, "fta": 0.9, "apnrr": 0.5, "fte": 0.5}
PEOPLE = "--correlation", "0.1", "--spread", "0.5"


def questions(name: str) -> Iterator[list[str]]:
    profile = read_profile(file_of(name))
    criteria = (
        each for test in (*profile.test, *profile.technology_test) for each in test.criteria
    )
    near = {"iapar": 0.005} | {each.metric: NEAR * each.at_most for each in criteria}
    for rates, more in (({}, ()), (near, ()), (ERRORS | near, PEOPLE), (USELESS, ())):
        yield [*(f"--true={metric}={rate:.9f}" for metric, rate in rates.items()), *more]


def main(*names: str) -> None:
    titles = "no errors", "near", "ERRORs too", "useless"
    print(f"{'Seconds: clock (CPU)':28}", *(f"{title:>12}" for title in titles))
    for name in names or [each.id for each in profiles()]:
        costs = [whole(BIORIG, "plan", name, *question) for question in questions(name)]
        print(f"{name:28}", *(f"{c.clock_s:6.1f} ({c.cpu_s:3.1f})" for c in costs), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
