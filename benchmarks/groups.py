"""Times a technology TEST's figures by group, on 100,000 people and a tail of 20 million scores."""

import resource
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from biorig.method.profile.profile import Profile
from biorig.runner.technology.census import Census
from biorig.runner.technology.criterion_figures import CriterionFigures
from biorig.runner.technology.failures import Failures
from biorig.runner.technology.group_figures import GroupFigures
from biorig.stats.comparisons import Comparisons, Labels
from biorig.stats.rest import Crossing, Rest

PEOPLE, TAIL, FLOOR, THRESHOLD = 100_000, 20_000_000, 3.0, 4.0

TEST = {"id": "t", "corpus": "c", "min_subjects": 2, "groups": ["site"]}
CRITERION = {"metric": "fmr", "at_most": 0.001, "confidence": 0.8, "each": "sex"}
PROFILE = {
    "name": "Groups",
    "modality": "face",
    "quota": [{"column": "sex", "groups": ["f", "m"]}],
    "technology_test": [TEST | {"criteria": [CRITERION]}],
}


def thinned_scores(random: np.random.Generator) -> Comparisons:
    own, names = np.arange(PEOPLE, dtype=np.int32), [f"{n:07}" for n in range(PEOPLE)]
    probe = np.sort(random.integers(0, PEOPLE, TAIL, np.int32))
    reference = (probe + random.integers(1, PEOPLE, TAIL, np.int32)) % PEOPLE
    score = np.append(random.normal(6, 1, PEOPLE), FLOOR + random.exponential(0.3, TAIL))
    once_each = np.ones(PEOPLE, np.int64)
    rest = Rest(Crossing(once_each, once_each), np.array([FLOOR]), once_each[:0], score[:0])
    sides = (Labels(np.append(own, side), names) for side in (reference, probe))
    return Comparisons(score, np.arange(len(score)) < PEOPLE, *sides, rest=rest)


@contextmanager
def timed(what: str) -> Iterator[None]:
    start = time.process_time()
    yield
    print(f"{what}: {time.process_time() - start:.1f} s of CPU")


def main() -> None:
    random, profile = np.random.default_rng(0), Profile.model_validate(PROFILE)
    (test,) = profile.technology_test
    people = [
        {"sex": "fm"[n % 2], "age": str(18 + n % 61), "site": f"site {n % 19}"}
        for n in range(PEOPLE)
    ]
    failures = Failures([(n, n % 997 == 0) for n in range(PEOPLE)])
    whole = CriterionFigures(profile, test, thinned_scores(random), THRESHOLD, failures)
    with timed("Sorting the people into 2, 3 and 19 groups"):
        groups = GroupFigures(whole, Census.of(profile.quota, test, people))
    with timed("Four rates for each group, and three matrices"):
        list(groups.splits(()))
    with timed("A bound on the FMR of each sex"):
        list(groups.judged(test.criteria[0], 0))
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GiB")


if __name__ == "__main__":
    main()
