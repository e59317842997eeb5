"""The chance of a PASS, against the binomial and against whole runs."""

import math
import os
from random import Random

import numpy as np
import pytest
from scipy.stats import beta, betabinom, binom, nbinom

from biorig.errors import BadInput
from biorig.method.quote.sampling import Judged, Line, verdicts
from tests.method.quote.runs import design, quoted, run
from tests.support.lab import attack, mated, non_mated

RUNS = int(os.environ.get("PLAN_RUNS", 300))
SPECIES = [{"id": name} for name in ("glue", "gelatin", "latex")]


def ceiling(metric, at_most, **keys):
    return {"criteria": [{"metric": metric, "at_most": at_most} | keys]}


def scores(metric, at_most, **keys):
    test = {"id": "scores", "corpus": "c", "min_subjects": 30, "min_trials": 5}
    return {"technology_test": [test | ceiling(metric, at_most, **keys)]}


HUNDRED = {"min_subjects": 20, "min_trials": 5}
ATTACKS = {"settings": SPECIES, "max_test_matches": None, **HUNDRED}
EXACT = {"confidence": 0.9, "method": "exact"}
BINOMIAL = {
    "a ceiling": (
        design(mated(**HUNDRED, **ceiling("frr", 0.07))),
        {"frr": 0.05},
        binom.cdf(7, 100, 0.05),
    ),
    "a limit": (
        design(mated(**HUNDRED, max_test_non_matches=7)),
        {"fnmr": "5%"},
        binom.cdf(6, 100, 0.05),
    ),
    "retries": (
        design(mated(**HUNDRED, retry_non_match=True, **ceiling("frr", 0.03))),
        {"fnmr": 0.3},
        binom.cdf(3, 100, 0.3**3),
    ),
    "a rate of TRIALs, whatever the retries": (
        design(attack(**ATTACKS, retry_non_match=True, **ceiling("iapar", 0.07))),
        {"iapar": 0.05, "apnrr": 0.2},
        binom.cdf(7, 100, 0.05) ** 3,
    ),
    "one weak species": (
        design(attack(**ATTACKS, **ceiling("iapar", 0.07))),
        {"iapar:latex": 0.06},
        binom.cdf(7, 100, 0.06),
    ),
    "a limit for each SUBJECT": (
        design(attack(**ATTACKS, max_subject_matches=2, max_subjects_pass=1)),
        {"iapar": 0.03},
        binom.cdf(1, 5, 0.03) ** 60,
    ),
    "one success at level high": (
        design(
            mated(),
            non_mated(min_subjects=2),
            attack(**HUNDRED, max_test_matches=9, settings=[{"id": "k", "attack_potential": 1}]),
            level="high",
            max_attack_potential="basic",
        ),
        {"iapar": 0.01},
        0.99**100,
    ),
    "two TESTs": (
        design(mated(**HUNDRED, max_test_non_matches=3), non_mated(**HUNDRED)),
        {"frr": 0.02, "far": 0.004},
        binom.cdf(2, 100, 0.02) * 0.996**100,
    ),
    "FTEs, whom two TESTs share": (
        design(
            mated(**HUNDRED, **ceiling("fte", 0.1)),
            mated(id="again", **HUNDRED, **ceiling("fte", 0.1)),
        ),
        {"fte": 0.1},
        nbinom.cdf(2, 20, 0.9),
    ),
    "an exact bound on a corpus": (
        design(**scores("far", 0.002, **EXACT)),
        {"far": 0.001},
        sum(binom.pmf(k, 4350, 0.001) for k in range(9) if beta.ppf(0.9, k + 1, 4350 - k) <= 0.002),
    ),
    "the mated scores of a corpus": (
        design(**scores("fnmr", 0.04)),
        {"frr": 0.03},
        binom.cdf(6, 150, 0.03),
    ),
    "a flag rejects": (
        design(mated(**HUNDRED, retry_non_match=True, **ceiling("frr", 0.12))),
        {"bpcer": 0.5},
        binom.cdf(12, 100, 0.5**3),
    ),
    "an attack that is accepted was not flagged": (
        design(attack(**ATTACKS, max_attempts=1, **ceiling("apcer", 0.05))),
        {"iapar": 0.04},
        binom.cdf(5, 100, 0.04) ** 3,
    ),
    "people who differ": (
        design(mated(**HUNDRED, max_subject_non_matches=3, max_subjects_fail=1)),
        {"frr": 0.05, "correlation": 0.2},
        betabinom.cdf(2, 5, 0.05 * 4, 0.95 * 4) ** 20,
    ),
}


@pytest.mark.parametrize(("design", "true", "expected"), BINOMIAL.values(), ids=BINOMIAL)
def test_it_agrees_with_the_binomial(design, true, expected):
    found = quoted(design, **true)
    assert 0.1 < expected < 0.95
    assert found.pass_chance == pytest.approx(expected, abs=0.01)
    assert 0 < found.pass_chance_error < 0.005


def test_a_rare_failure_at_a_limit_is_found():
    planned = design(mated(**HUNDRED, max_subject_non_matches=2, max_subjects_fail=2))
    expected = binom.cdf(1, 20, binom.sf(1, 5, 0.03))
    assert quoted(planned, frr=0.03).pass_chance == pytest.approx(expected, abs=0.003)


def test_flags_cost_retries_and_a_missed_attack_need_not_be_accepted():
    planned = design(mated(**HUNDRED, retry_non_match=True), attack(controls=0))
    assert quoted(planned, bpcer=0.5).attempts == 175 + 1
    assert quoted(planned, apcer=1).pass_chance == 1


@pytest.mark.parametrize(
    ("test", "true", "words"),
    [
        (mated(), {"fnmr": 0.1, "bpcer": 0.2}, "at least 20%"),
        (mated(retry_non_match=True), {"frr": 0.1, "bpcer": 0.5}, "at least 12.5%"),
        (non_mated(), {"fmr": 0.5, "bpcer": 0.6}, "at most 40%"),
        (attack(), {"iapar": 0.5, "apcer": 0.05}, "at most 5%"),
        (attack(), {"fnmr": 0, "bpcer": 0.05}, "at least 5%"),
    ],
)
def test_flags_that_contradict_the_decisions_are_refused(test, true, words):
    with pytest.raises(BadInput, match=words):
        quoted(design(test), **true)


@pytest.mark.parametrize("tiny", [1e-320, 1e-200, 1e-6])
def test_people_who_hardly_differ_are_alike(tiny):
    tests = mated(**FEW, max_test_non_matches=2), non_mated(**FEW)
    planned = design(*tests, **scores("fnmr", 0.07))
    alike = quoted(planned, frr=0.05, far=0.01).pass_chance
    found = quoted(planned, tiny, tiny, frr=0.05, far=0.01)
    assert found.pass_chance == pytest.approx(alike, abs=0.02)


FEW = {"min_subjects": 6, "min_trials": 3}
TWO = [{"id": "dry"}, {"id": "wet"}]
# The TESTs, the rates of ATTEMPTs, and any that the plan is given in their place.
SIMULATED = {
    "limits and ERRORs": (
        [
            mated(
                **FEW,
                settings=TWO,
                max_attempts=2,
                max_subject_non_matches=2,
                max_subjects_fail=2,
                max_setting_non_matches=5,
                max_subject_errors=2,
                max_test_errors=2,
            )
        ],
        {"fnmr": 0.14, "fta": 0.3},
        {},
    ),
    "bounds over people and pairs": (
        [
            mated(**FEW, **ceiling("frr", 0.45, confidence=0.8)),
            non_mated(**FEW, **ceiling("far", 0.2, confidence=0.8, method="iso")),
        ],
        {"fnmr": 0.1, "fmr": 0.08},
        {},
    ),
    "RIAPAR, and controls that fail": (
        [mated(**FEW), attack(**FEW, controls=1, max_test_matches=None, **ceiling("riapar", 0.35))],
        {"fnmr": 0.2, "accepted": 0.08},
        {"iapar": 0.08},
    ),
    "FTEs in a GFRR": (
        [mated(**FEW, **ceiling("gfrr", 0.25))],
        {"fnmr": 0.1, "fte": 0.15},
        {},
    ),
    "attack detection, and a concealer": (
        [
            mated(**FEW, presentation="bona_fide", **ceiling("bpcer", 0.2)),
            attack(attack="concealer", error_evades=True, min_trials=9, max_test_matches=3),
        ],
        {"bpcer": 0.12, "apcer": 0.1, "apnrr": 0.1},
        {},
    ),
}


@pytest.mark.parametrize(("tests", "rates", "instead"), SIMULATED.values(), ids=SIMULATED)
def test_it_agrees_with_whole_runs(tests, rates, instead):
    random, planned = Random(1), design(*tests)
    found = quoted(planned, **{k: v for k, v in rates.items() if k != "accepted"}, **instead)
    passes, made = zip(*(run(planned, random, rates) for _ in range(RUNS)), strict=True)
    assert 0.2 < found.pass_chance < 0.9
    assert found.pass_chance == pytest.approx(np.mean(passes), abs=0.005 + 1.5 / math.sqrt(RUNS))
    for name in ("attempts", "enrolments"):
        mean = np.mean([each[name] for each in made])
        assert getattr(found, name) == pytest.approx(mean, rel=0.06, abs=1)


@pytest.mark.parametrize(
    ("planned", "reason"),
    [
        (design(mated(), level="substantial"), "level substantial also needs TESTs of"),
        (design(mated(**ceiling("frr", 0.01, confidence=0.9))), "TEST mated is INCONCLUSIVE"),
        (design(**scores("fnmr", 0.1, at_fmr=1e-4)), "4,350 non-mated scores are too few"),
    ],
)
def test_what_no_product_could_pass_has_no_chance_and_a_reason(planned, reason):
    for found in (quoted(planned), quoted(planned, fnmr=0.01)):
        (obstacle,) = found.obstacles
        assert found.pass_chance == 0
        assert reason in obstacle


def test_a_products_own_errors_are_no_obstacle():
    found = quoted(design(mated()), fta=1)
    assert (found.pass_chance, found.obstacles) == (0, [])


def test_an_extended_test_and_an_attack_beyond_the_potential_fail_no_product():
    beyond = attack(settings=[{"id": "mask", "attack_potential": 40}])
    hard = mated(extended=True, max_test_non_matches=1)
    found = quoted(design(hard, beyond, max_attack_potential="basic"), iapar=1, **{"frr:mated": 1})
    assert [(test.chance, test.decides) for test in found.tests] == [(0, False), (0, False)]
    assert found.pass_chance == 1


def test_a_point_on_a_strict_threshold_is_taken_to_be_accepted():
    (test,) = scores("far", 0.01)["technology_test"]
    test["criteria"] += ceiling("fnmr", 0.9)["criteria"]
    assert quoted(design(technology_test=[test]), fnmr=0.5).pass_chance == 1


def test_the_same_question_has_the_same_answer():
    planned = design(mated(**HUNDRED, **ceiling("frr", 0.1, confidence=0.8)))
    assert quoted(planned, frr=0.05, fta=0.2) == quoted(planned, frr=0.05, fta=0.2)


@pytest.mark.parametrize("noise", [0, 0.05, 10], ids=["a true line", "a rough one", "none"])
def test_a_poor_line_shows_in_the_error(noise):
    random = np.random.default_rng(0)
    luck = random.random(20_000)
    line = Line(np.zeros(len(luck), int), luck + random.normal(0, noise, len(luck)))
    found = verdicts(line, lambda number: Judged(*[luck[number] < 0.7] * 2), 500)
    assert abs(found.allows_pass.mean() - (luck < 0.7).mean()) < 3 * found.error
    assert (found.error < 0.002) == (not noise)


@pytest.mark.parametrize(
    ("true", "words"),
    [
        ({"frr": 2}, "write 2% as 0.02"),
        ({"frr": "-1%"}, "no rate from 0 to 1"),
        ({"frr": math.nan}, "no rate from 0 to 1"),
        ({"frr": "0,5"}, "no rate from 0 to 1"),
        ({"fnr": 0.1}, "did you mean fnmr"),
        ({"riapar": 0.1}, "follows from iapar and frr"),
        ({"frr:nowhere": 0.1}, "no TEST or SETTING"),
        ({"fte": 1}, "up to 90%"),
        ({"frr": 0.1, "fnmr": 0.2}, "in TEST mated make it 20%"),
        ({"frr": 0.1, "fta": 0.5}, "make it at least 12.5%"),
        ({"fta": 0.1, "bpnrr": 0.2}, "contradicts"),
        ({"correlation": 1}, "from 0 to 0.9"),
    ],
)
def test_rates_that_are_refused(true, words):
    with pytest.raises(BadInput, match=words):
        quoted(design(mated()), **true)


def test_rates_that_agree_are_taken_and_one_that_is_of_no_use_is_named():
    found = quoted(design(mated()), FRR="10 %", fnmr=0.1, iapar=1e-5)
    assert (found.true, found.unused) == ({"frr": 0.1, "fnmr": 0.1, "iapar": 1e-5}, ["iapar"])
