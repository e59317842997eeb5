"""The quote of a job whose bona fide TRIALs are interleaved, against whole runs."""

import math
import os
from random import Random
from statistics import fmean, stdev

import pytest
from scipy.stats import binom

from biorig.method.quote import words
from tests.method.plan.test_interleaving import liveness
from tests.method.quote.runs import design, quoted, run
from tests.support.lab import attack, mated

RUNS = int(os.environ.get("PLAN_RUNS", 100))
LEVEL_1 = {"subjects": 5, "species": 6, "attacks": 30, "bona_fide": 60}


def job(bpcer=0.15, **keys):
    live, spoofs = liveness(**keys)["test"]
    return design(live | {"criteria": [{"metric": "bpcer", "at_most": bpcer}]}, spoofs)


def full_system(subjects=2, trials=4, **plan):
    species = [{"id": f"k{n}"} for n in range(3)]
    spoofs = attack(settings=species, min_subjects=subjects, min_trials=trials, max_attempts=1)
    spoofs["interleave"] = {"test": "mated", "attacks": 3 * trials, "bona_fide": 5} | plan
    return design(mated(min_subjects=subjects, min_trials=10, max_test_non_matches=5), spoofs)


def test_a_flawless_toe_takes_exactly_what_is_quoted():
    for seed in range(25):
        random = Random(seed)
        subjects, people, species = (random.randint(1, 3) for _ in range(3))
        attacks, bona_fide, run_of, each = (random.randint(1, most) for most in (9, 12, 7, 3))
        plan = {"attacks": run_of, "bona_fide": each}
        sizes = {"species": species, "attacks": attacks, "bona_fide": bona_fide, "people": people}
        chosen = job(subjects=subjects, interleave={"test": "live"} | plan, **sizes)
        if seed % 3 == 0:
            chosen = full_system(subjects, attacks, **plan)
        found, (passes, made) = quoted(chosen), run(chosen, random, {})
        assert (found.attempts, found.enrolments) == (made["attempts"], made["enrolments"]), seed
        assert passes, seed
        assert found.pass_chance == 1, seed


@pytest.mark.parametrize(
    ("chosen", "rates"),
    [
        (job(0.25, subjects=2, bona_fide=6), {"apcer": 0.02, "bpcer": 0.15, "fta": 0.1}),
        (job(0.5, attacks=7, bona_fide=9), {"apcer": 0.03, "apnrr": 0.3, "bpcer": 0.3, "fta": 0.3}),
        (full_system(), {"fnmr": 0.2, "apnrr": 0.1}),
    ],
)
def test_an_erring_toe_is_quoted_as_it_runs(chosen, rates):
    found, random = quoted(chosen, **rates), Random(0)
    passes, made = zip(*(run(chosen, random, rates) for _ in range(RUNS)), strict=True)
    attempts, chance = [each["attempts"] for each in made], found.pass_chance
    assert abs(fmean(passes) - chance) < 3.5 * math.sqrt(chance * (1 - chance) / RUNS) + 0.01
    assert abs(fmean(attempts) - found.attempts) < 3.5 * stdev(attempts) / math.sqrt(RUNS) + 1


def test_level_1_leaves_non_responses_out_of_its_rates():
    found = quoted(job(**LEVEL_1, controls=3), apcer=0.001, apnrr=0.2, bpcer=0.13, bpnrr=0.05)
    live = sum(binom.pmf(n, 300, 0.95) * binom.cdf(15 * n // 100, n, 0.13) for n in range(1, 301))
    assert found.pass_chance == pytest.approx(live * (1 - 0.0008) ** 900, abs=0.015)
    assert (found.enrolments, found.unused) == (0, [])
    assert "BPNRR 5%" in words.product(found)
    assert "enrol" not in " ".join([words.in_brief(found), *words.notes(found)])


def test_the_hours_of_each_species_stand_beside_their_limit():
    found = quoted(job(**LEVEL_1, max_hours=8))
    hours = (150 * 20 + (50 + 5) * 10 + 5 * 60) / 3_600
    assert [(c.hours, c.max_hours) for c in found.clocks] == [(round(hours, 4), 8)] * 6
    assert found.hours == pytest.approx(6 * hours + found.visits * 300 / 3_600, abs=0.001)

    tight = quoted(job(**LEVEL_1, max_hours=1, hours_per="subject"))
    assert [words.clock(c) for c in tight.clocks if c.is_over] == [
        ("spoofs: each SUBJECT", "1.3", "1")
    ]
    assert any("more than max_hours" in note for note in words.notes(tight))
