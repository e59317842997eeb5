import math
import subprocess
import sys
from itertools import permutations
from typing import get_args

import numpy as np
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st
from scipy.stats import beta, binomtest, norm, sem

from biorig.errors import BadInput
from biorig.stats.bounds import (
    Counts,
    Method,
    by_pair,
    by_person,
    flawless_bound,
    flawless_units,
    units_needed,
    upper_bound,
)
from biorig.stats.comparisons import Labels
from biorig.stats.crew_size import size_for
from biorig.stats.inequality import gini, worst_over_geometric_mean
from biorig.stats.intervals import interval
from biorig.stats.tries import Tries

counts = st.tuples(st.integers(0, 3) | st.integers(0, 40), st.integers(0, 200)).map(
    lambda drawn: (drawn[0], sum(drawn))
)
confidences = st.sampled_from([0.5, 0.505, 0.8, 0.95, 0.975, 0.9999])
pairs = st.sampled_from(list(permutations("abcdefgh", 2)))
tables = st.dictionaries(pairs, counts, min_size=1)
methods = st.sampled_from(get_args(Method))


def crossed(people, errors=()):
    names = [f"P{n}" for n in range(people)]
    return by_pair({pair: (int(pair in errors), 1) for pair in permutations(names, 2)})


def worsened(errors, tries):
    yield errors + 1, tries + 1
    if errors < tries:
        yield errors + 1, tries


@pytest.mark.parametrize("method", ["cautious", "iso", "fido"])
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
    one_bad = by_person([(10, 10)] + [(0, 10)] * 24)
    assert upper_bound(one_bad, 0.8, "fido") == 20 / 250  # 74% of crews draw them once at most
    one_error = by_person([(1, 10)] + [(0, 10)] * 24)
    assert upper_bound(one_error, 0.8, "fido") == pytest.approx(0.0644, abs=1e-4)  # not 2 / 250
    assert upper_bound(one_error, 0.8) == pytest.approx(0.0685, abs=1e-4)
    wolf = crossed(25, {("P0", f"P{n + 10}") for n in range(10)})
    first, again, other = (upper_bound(wolf, 0.8, "fido", seed) for seed in (1, 1, 2))
    assert 10 / 600 < first == again != other < 25 / 600


def test_fidos_bound_on_pairs_is_that_of_crews_drawn_one_by_one():
    random = np.random.default_rng(1)
    errors = random.binomial(5, np.outer(*[random.uniform(0, 0.4, 30)] * 2))
    np.fill_diagonal(errors, 0)
    crews = random.integers(30, size=(5000, 30))
    rates = [errors[np.ix_(c, c)].sum() / (5 * (c[:, None] != c).sum()) for c in crews]
    table = by_pair({(str(a), str(b)): (errors[a, b], 5) for a, b in permutations(range(30), 2)})
    assert upper_bound(table, 0.8, "fido") == pytest.approx(np.quantile(rates, 0.8), rel=0.03)


def test_isos_bound_is_the_normal_one_on_the_variance_over_people():
    errors = np.array([0] * 30 + [1] * 10 + [2, 3, 5, 9] * 5)
    expected = errors.mean() / 10 + norm.ppf(0.95) * sem(errors / 10)
    found = upper_bound(by_person((int(each), 10) for each in errors), 0.95, "iso")
    assert found == pytest.approx(expected)

    matches = np.random.default_rng(2).random((20, 20)) < np.linspace(0, 0.2, 20)
    np.fill_diagonal(matches, False)
    rate, both_ways = matches.sum() / 380, matches.sum(axis=0) + matches.sum(axis=1)
    variance = (both_ways**2).sum() / 380**2 - 4 * rate**2 / 20
    table = crossed(20, {(f"P{a}", f"P{b}") for a, b in np.argwhere(matches)})
    assert upper_bound(table, 0.8, "iso") == pytest.approx(rate + norm.ppf(0.8) * variance**0.5)


def test_isos_own_formula_falls_where_an_error_makes_people_more_alike():
    uneven, even = (by_person([(first, 10)] + [(2, 10)] * 99) for first in (1, 2))
    assert upper_bound(uneven, 0.95, "iso") > upper_bound(even, 0.95, "iso") == 0.2


@pytest.mark.parametrize(("errors", "tries"), [(0, 300), (2, 250), (5, 174), (9, 10), (10, 10)])
def test_the_exact_bound_is_clopper_and_pearsons(errors, tries):
    expected = binomtest(errors, tries, alternative="less").proportion_ci(0.8).high
    assert upper_bound(by_person([(errors, tries)]), 0.8, "exact") == pytest.approx(expected)


@given(tables, confidences, methods, st.booleans())
def test_no_bound_is_below_that_without_errors(table, confidence, method, of_pairs):
    flawless = {pair: (0, tries) for pair, (_, tries) in table.items()}
    found, least = (by_pair(t) if of_pairs else by_person(t.values()) for t in (table, flawless))
    assume(found.tries)
    floor = flawless_bound(found.size, found.tries, confidence, method)
    assert upper_bound(least, confidence, method) == floor
    assert max(floor, found.errors / found.tries) <= upper_bound(found, confidence, method) <= 1


@given(counts, st.lists(counts, max_size=8), confidences, st.sampled_from(["fido", "exact"]))
def test_a_try_that_turns_into_an_error_never_helps(own, others, confidence, method):
    errors, tries = own
    before, after = (by_person([(errors + more, tries + 1), *others]) for more in (0, 1))
    assert upper_bound(after, confidence, method) >= upper_bound(before, confidence, method)


@example({*map(tuple, ["ab", "bc", "ca", "de", "ef", "fg", "gd"])}, "hgfedcba", "fido")
@given(st.sets(pairs, min_size=1), st.permutations("abcdefgh"), methods)
def test_neither_names_nor_order_change_a_bound(erring, names, method):
    table = {pair: (9 * (pair in erring), 10) for pair in permutations("abcdefgh", 2)}
    name = dict(zip("abcdefgh", names, strict=True))
    renamed = dict(sorted(((name[a], name[b]), count) for (a, b), count in table.items()))
    for gather in (by_pair, lambda table: by_person(table.values())):
        assert upper_bound(gather(table), 0.8, method) == upper_bound(gather(renamed), 0.8, method)


@given(tables, methods, st.booleans())
def test_arrays_give_the_same_bounds(table, method, of_pairs):
    rows = [(ord(a), ord(b), n < k) for (a, b), (k, tries) in table.items() for n in range(tries)]
    assume(rows)
    counted = Counts(of_pairs)
    for a, b, erring in rows:
        counted.add(str(a), str(b if of_pairs else a), erring, 1)
    first, second, erring = np.array(rows).T
    people = Labels(first, ()), Labels(second, ()) if of_pairs else None
    arrays = Tries(np.ones(len(rows), bool), None, *people).errors(erring > 0)
    assert upper_bound(arrays, 0.8, method) == pytest.approx(upper_bound(counted, 0.8, method))


def test_the_people_that_a_claim_needs():
    assert flawless_units(0.07, 10, 0.8, "fido") == 23
    assert flawless_units(0.01, 10, 0.95, "exact") == 30  # 299 presentations
    assert flawless_units(0, 10, 0.8, "cautious") is None
    crew = [(2, 10)] + [(0, 10)] * 4
    needed = units_needed(by_person(crew), 0.05, 0.8)
    fewer, enough = (by_person(crew * times) for times in ((needed - 1) // 5, -(-needed // 5)))
    assert upper_bound(enough, 0.8) <= 0.05 < upper_bound(fewer, 0.8)
    assert units_needed(by_person(crew), 0.04, 0.8) is None


def test_nothing_tried_is_not_measured_and_a_percentage_is_refused():
    assert upper_bound(by_person([(0, 0)]), 0.8) is None
    assert interval(by_pair({})) is None
    with pytest.raises(BadInput, match="95% is"):
        upper_bound(by_person([(0, 1)]), 95)


def test_verdicts_need_not_load_numpy():
    code = (
        "import sys, biorig.stats.bounds, biorig.stats.inequality; sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_group_figures():
    assert worst_over_geometric_mean([0.01, 0.04]) == pytest.approx(2)
    assert gini([0.02, 0.02, 0.02]) == pytest.approx(0)
    assert gini([0, 0.3, 0]) == pytest.approx(1)
    assert gini([0.03, 0.01, 0.02]) == pytest.approx(3 / 2 * 0.08 / (2 * 9 * 0.02))
    assert worst_over_geometric_mean([0, 0.1]) is gini([0, 0]) is gini([0.1]) is None


@pytest.mark.parametrize("method", get_args(Method))
def test_a_crew_that_errs_as_expected_gets_about_the_planned_bound(method):
    size = size_for(0.05, 0.8, expected=0.04, method=method)
    errors = round(size.errors)
    crew = by_person([(1, 1)] * errors + [(0, 1)] * (size.people - errors))
    assert upper_bound(crew, 0.8, method) == pytest.approx(size.bound, abs=0.003)


def test_the_planned_crew_is_the_smallest_that_shows_the_claim():
    assert size_for(0.07, 0.8).people == 23
    people = size_for(0.001, 0.8, non_mated=True).people
    assert upper_bound(crossed(people), 0.8) <= 0.001 < upper_bound(crossed(people - 1), 0.8)
    few, many = (size_for(0.05, 0.8, expected=0.03, trials_each=n).people for n in (1, 10))
    assert few > many > size_for(0.05, 0.8).people
    with pytest.raises(BadInput, match="below the claim"):
        size_for(0.05, 0.8, expected=0.05)
