"""How often `scores --compare` finds a difference, in seeded crews whose results are correlated.

Each person has a level for their mated scores and one for their non-mated scores, and each pair a
likeness. A version shares most of all that with the other, and has the rest to itself. All is
normal, so the true rates are known. Exits 1 if any figure raises over 7% of false alarms, or the
FNMR at an FMR under 3%.

Usage: python benchmarks/comparing.py [CREWS]
"""

import sys
import time
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from biorig.stats.comparisons import Comparisons, Labels
from biorig.stats.measure import MeasureOptions
from biorig.stats.versions import compare, differences

NORMAL = NormalDist()
FMR, FNMR = 0.01, 0.1
THRESHOLD = NORMAL.inv_cdf(1 - FMR)
TRIALS = 10
SHARED = 0.6  # of a score's variance goes with the people


class World(NamedTuple):
    people: int
    rivals: int  # whose references each person meets
    own: float  # the share of the variance that a version has to itself
    fnmr_b: float = FNMR
    step: float = 0  # to which scores are rounded


def versions(random: np.random.Generator, world: World) -> dict[str, Comparisons]:
    """Both classes have a variance of 1."""
    size = world.people
    mated = np.repeat(np.arange(size), TRIALS)
    probe = np.repeat(np.arange(size), world.rivals)
    reference = (probe + np.tile(np.arange(1, world.rivals + 1), size)) % size
    pair = np.minimum(probe, reference) * size + np.maximum(probe, reference)

    def noise() -> np.ndarray:
        sheep, wolves = random.normal(size=(2, size))
        pairs, place = np.unique(pair, return_inverse=True)
        likeness = wolves[probe] + wolves[reference] + random.normal(size=len(pairs))[place]
        of_people = np.append(sheep[mated], likeness / 3**0.5)
        return SHARED**0.5 * of_people + (1 - SHARED) ** 0.5 * random.normal(size=len(of_people))

    names = [f"{number:07}" for number in range(size)]
    sides = [Labels(np.append(mated, side), names) for side in (reference, probe)]
    is_mated, common, found = sides[0].codes == sides[1].codes, noise(), {}
    for name, fnmr in (("A", FNMR), ("B", world.fnmr_b)):
        score = (1 - world.own) ** 0.5 * common + world.own**0.5 * noise()
        score += is_mated * (THRESHOLD - NORMAL.inv_cdf(fnmr))
        score = np.round(score / world.step) * world.step if world.step else score
        found[name] = Comparisons(score, is_mated, *sides)
    return found


def trial(world: World, crews: int) -> tuple[np.ndarray, float]:
    """Returns how often each figure has p below 0.05, and the FNMR's interval holds the truth."""
    random, found, held = np.random.default_rng(0), [], 0
    for _ in range(crews):
        result = differences(versions(random, world), MeasureOptions([FMR], [THRESHOLD]))
        at_fmr, fixed = result.operating_points
        found.append([each.p_value < 0.05 for each in (at_fmr, result.eer, fixed, fixed.fmr)])
        held += at_fmr.interval.low <= world.fnmr_b - FNMR <= at_fmr.interval.high
    return np.mean(found, axis=0), held / crews


def table(title: str, worlds: list[World], crews: int) -> np.ndarray:
    print(f"\n{title}\nPeople Rivals   Own  Step | FNMR at 1%    EER   FNMR    FMR | held")
    rows = []
    for world in worlds:
        found, held = trial(world, crews)
        rows.append(found)
        print(f"{world.people:6} {world.rivals:6} {world.own:5} {world.step:5} |    ", end="")
        print(*(f"{share:6.1%}" for share in found), f"| {held:.1%}", flush=True)
    return np.array(rows)


def main() -> None:
    crews = int(sys.argv[1]) if sys.argv[1:] else 2000
    sizes = (30, 29), (100, 10), (100, 99), (1000, 20)
    print(f"{crews} crews each")
    alike = [World(*size, own) for size in sizes for own in (0.05, 0.3)]
    alarms = table("No difference", alike, crews)
    hard = [World(100, 99, 0.05, step=0.25), World(1000, 20, 0.05, step=0.25), World(30, 5, 0.3)]
    table("No difference: tied scores, and too few for the target", hard, crews)
    table("FNMR from 10% to 7%", [w._replace(fnmr_b=0.07) for w in alike], crews // 4)
    large = versions(np.random.default_rng(0), World(1000, 990, 0.3))
    for name, work in (("differences", differences), ("with each version's figures", compare)):
        start = time.process_time()
        work(large, MeasureOptions())
        print(f"A million rows, {name}: {time.process_time() - start:.2f} s of CPU")
    sys.exit(int(alarms[:, 0].min() < 0.03 or alarms.max() > 0.07))


if __name__ == "__main__":
    main()
