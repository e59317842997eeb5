"""Two-sided intervals by each method: against scipy, at their edges, and in simulated crews."""

from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from biorig.stats.bounds import Method, by_pair, by_person, upper_bound
from biorig.stats.intervals import Basis, Procedure, find, interval, over_presentations, propagated
from biorig.stats.words import Stated, percent

METHODS = get_args(Method)

count = st.integers(1, 12).flatmap(lambda tries: st.tuples(st.integers(0, tries), st.just(tries)))
pair = st.tuples(st.sampled_from("abc"), st.sampled_from("defg"))
crews = st.lists(count, min_size=1, max_size=30).map(by_person)
crossings = st.dictionaries(pair, count, min_size=1).map(by_pair)


@pytest.mark.parametrize("confidence", [0.6, 0.95, 0.999])
@pytest.mark.parametrize(
    ("errors", "tries"), [(0, 1), (1, 1), (0, 142), (7, 15), (15, 15), (3, 10**8), (10**5, 10**7)]
)
def test_over_presentations_is_scipys_exact_interval(errors, tries, confidence):
    expected = stats.binomtest(errors, tries).proportion_ci(confidence)
    found = over_presentations(errors, tries, confidence)
    assert found == pytest.approx(expected, rel=1e-5, abs=1e-11)


def test_isos_and_fidos_intervals_are_the_normal_one_and_scipys_bootstrap():
    errors = np.random.default_rng(1).binomial(10, np.linspace(0, 0.7, 200) ** 2)
    counts = by_person((int(own), 10) for own in errors)
    normal = stats.norm.interval(0.95, errors.mean() / 10, stats.sem(errors / 10))
    assert interval(counts, method="iso") == pytest.approx(normal)
    drawn = stats.bootstrap([errors / 10], np.mean, method="percentile", rng=1).confidence_interval
    assert interval(counts, method="fido") == pytest.approx(drawn, abs=0.003)
    assert interval(counts, method="fido", seed=1) != interval(counts, method="fido")


@settings(max_examples=60)
@given(crews | crossings, st.sampled_from(METHODS))
def test_an_interval_has_width_and_holds_its_rate_and_its_bound(counts, method):
    low, high = interval(counts, method=method)
    assert 0 <= low <= counts.errors / counts.tries <= upper_bound(counts, 0.8, method) <= high <= 1
    assert low < high


@pytest.mark.parametrize("method", ["iso", "fido"])
def test_people_who_all_fare_alike_give_the_interval_over_presentations(method):
    assert interval(by_person([(3, 10)] * 245), method=method) == over_presentations(
        735, 2450, 0.95
    )


@pytest.mark.parametrize(
    ("method", "least", "most"),
    [("cautious", 0.97, 1), ("iso", 0.9, 1), ("fido", 0.9, 1), ("exact", 0.6, 0.85)],
)
def test_how_often_each_method_holds_the_truth_where_people_differ(method, least, most):
    random, held = np.random.default_rng(1), []
    for _ in range(300):
        errors = random.binomial(10, random.beta(0.4, 3.6, 60))  # 10% on the whole
        low, high = interval(by_person((int(own), 10) for own in errors), method=method)
        held.append(low <= 0.1 <= high)
    assert least <= np.mean(held) <= most


@pytest.mark.parametrize(
    ("counts", "method", "words"),
    [
        (
            [(0, 10)] * 15,
            "fido",
            "95% interval 0% to 24.6% (FIDO bootstrap, over 15 people), "
            "or 0% to 2.43% over presentations taken as independent",
        ),
        (
            [(0, 5)] * 3,
            "cautious",
            "too few for a 95% interval (laboratory's method, over 3 people), "
            "or 0% to 21.8% over presentations taken as independent",
        ),
        (
            [(0, 1)] * 15,
            "iso",
            "95% interval 0% to 24.6% (ISO/IEC 19795-1 variance, over 15 people)",
        ),
        (
            [(0, 5)] * 3,
            "exact",
            "95% interval 0% to 21.8% (Clopper-Pearson, over 15 presentations)",
        ),
    ],
)
def test_an_interval_says_how_it_was_found(counts, method, words):
    assert str(Stated(*find(by_person(counts), Procedure(method)))) == words


def test_with_enough_people_none_stands_beside_it():
    counts = by_person([(1, 10), (2, 10), (0, 10)] * 100)
    assert find(counts, Procedure("fido")).basis == Basis("fido", 0.95, "person", 300, None)


def test_the_interval_of_a_difference_is_newcombes():
    own = [stats.binomtest(*each).proportion_ci(method="wilson") for each in [(56, 70), (48, 80)]]
    found = propagated(lambda a, b: a - b, [56 / 70, 48 / 80], own)
    assert found == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_a_share_is_never_rounded_to_all_or_given_an_exponent():
    shares = 0, 1, 0.99996, 1.234e-8, 0.07, 1.38
    assert " ".join(map(percent, shares)) == "0% 100% 99.996% 0.00000123% 7% 138%"
