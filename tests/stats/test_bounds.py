import math
import subprocess
import sys
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta

from harness.errors import BadInput
from harness.stats.bounds import by_pair, by_person, interval, upper_bound
from harness.stats.groups import gini, worst_over_geometric_mean
from harness.stats.planning import size_for

counts = st.tuples(st.integers(0, 3) | st.integers(0, 40), st.integers(0, 200)).map(
    lambda drawn: (drawn[0], sum(drawn))
)
confidences = st.sampled_from([0.5, 0.505, 0.8, 0.95, 0.975, 0.9999])
pairs = st.sampled_from(list(permutations("abcdefgh", 2)))


def crossed(people, errors=()):
    names = [f"P{n}" for n in range(people)]
    return by_pair({pair: (int(pair in errors), 1) for pair in permutations(names, 2)})


def worsened(errors, tries):
    yield errors + 1, tries + 1
    if errors < tries:
        yield errors + 1, tries


@pytest.mark.parametrize("method", ["person", "fido"])
def test_without_errors_the_bounds_are_the_published_ones(method):
    assert upper_bound(by_person([(0, 10)] * 25), 0.8, method) == pytest.approx(0.0644, abs=5e-5)
    assert upper_bound(crossed(245), 0.8, method) == pytest.approx(0.0000539, abs=1e-7)


def test_repeats_do_not_stand_in_for_people():
    assert upper_bound(by_person([(0, 1000), *[(0, 1)] * 24]), 0.8) == upper_bound(
        by_person([(0, 10)] * 25), 0.8
    )


@given(counts, st.lists(counts, max_size=8), st.integers(0, 60), confidences)
def test_a_persons_bound_never_falls_when_an_error_is_added(own, others, clean, confidence):
    others += [(0, 10)] * clean
    for start in (own, (0, 0)):
        before = upper_bound(by_person([start, *others]), confidence) or 0
        for worse in worsened(*start):
            after = by_person([worse, *others])
            assert upper_bound(after, confidence) >= max(before, after.errors / after.tries)


@given(st.dictionaries(pairs, counts, min_size=5), pairs, confidences)
def test_a_pairs_bound_never_falls_when_an_error_is_added(table, pair, confidence):
    before = upper_bound(by_pair(table), confidence) or 0
    for worse in worsened(*table.get(pair, (0, 0))):
        after = by_pair(table | {pair: worse})
        assert upper_bound(after, confidence) >= max(before, after.errors / after.tries)


@pytest.mark.parametrize("people", [25, 245, 1000])
@pytest.mark.parametrize("share", [0.004, 0.04, 0.2, 0.5, 0.8])
def test_with_one_try_each_it_is_close_to_the_exact_binomial_interval(people, share):
    errors = math.ceil(share * people)
    low, high = interval(by_person([(1, 1)] * errors + [(0, 1)] * (people - errors)))
    exact_low = beta.ppf(0.025, errors, people - errors + 1)
    exact_high = beta.ppf(0.975, errors + 1, people - errors)
    width = exact_high - exact_low
    assert -0.01 * width < high - exact_high < 0.2 * width
    assert -0.04 * width < exact_low - low < 0.2 * width


def test_errors_of_one_person_weigh_more_than_as_many_spread_out():
    spread = upper_bound(by_person([(1, 10)] * 70 + [(0, 10)] * 175), 0.8)
    gathered = upper_bound(by_person([(10, 10)] * 7 + [(0, 10)] * 238), 0.8)
    assert 70 / 2450 < spread < 0.037 < gathered < 0.043
    apart = crossed(25, {(f"P{n}", f"P{n + 10}") for n in range(10)})
    wolf = crossed(25, {("P0", f"P{n + 10}") for n in range(10)})
    assert upper_bound(wolf, 0.8) > 1.2 * upper_bound(apart, 0.8)


def test_fidos_bound_is_a_seeded_percentile_over_people():
    one_error = by_person([(1, 10)] + [(0, 10)] * 24)
    assert upper_bound(one_error, 0.8, "fido") == 2 / 250  # 74% of crews draw them once at most
    assert upper_bound(one_error, 0.8) == pytest.approx(0.0685, abs=1e-4)
    wolf = crossed(25, {("P0", f"P{n + 10}") for n in range(10)})
    first, again, other = (upper_bound(wolf, 0.8, "fido", seed) for seed in (1, 1, 2))
    assert 10 / 600 < first == again != other < 25 / 600


def test_nothing_tried_is_not_measured_and_a_percentage_is_refused():
    assert upper_bound(by_person([(0, 0)]), 0.8) is None
    assert interval(by_pair({})) is None
    with pytest.raises(BadInput, match="95% is"):
        upper_bound(by_person([(0, 1)]), 95)


def test_verdicts_need_not_load_numpy():
    code = (
        "import sys, harness.stats.bounds, harness.stats.groups; sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_group_figures():
    assert worst_over_geometric_mean([0.01, 0.04]) == pytest.approx(2)
    assert gini([0.02, 0.02, 0.02]) == pytest.approx(0)
    assert gini([0, 0.3, 0]) == pytest.approx(1)
    assert gini([0.03, 0.01, 0.02]) == pytest.approx(3 / 2 * 0.08 / (2 * 9 * 0.02))
    assert worst_over_geometric_mean([0, 0.1]) is gini([0, 0]) is gini([0.1]) is None


def test_the_planned_crew_is_the_smallest_that_shows_the_claim():
    assert size_for(0.07, 0.8).people == 23
    people = size_for(0.001, 0.8, non_mated=True).people
    assert upper_bound(crossed(people), 0.8) <= 0.001 < upper_bound(crossed(people - 1), 0.8)
    few, many = (size_for(0.05, 0.8, expected=0.03, trials_each=n).people for n in (1, 10))
    assert few > many > size_for(0.05, 0.8).people
    with pytest.raises(BadInput, match="below the claim"):
        size_for(0.05, 0.8, expected=0.05)
