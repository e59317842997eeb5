"""The fast paths against direct counting, on scores with many ties."""

from collections import Counter
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biorig.errors import BadInput
from biorig.stats import arrays, bootstrap
from biorig.stats.bounds import by_pair, by_person
from biorig.stats.comparisons import Comparisons
from biorig.stats.curve import Curve
from biorig.stats.identification import Searches
from biorig.stats.intervals import interval
from biorig.stats.measure import MeasureOptions, curve_of, measure

scores = st.lists(st.integers(-3, 9), min_size=1, max_size=30)
targets = st.sampled_from([0, 0.001, 0.1, 0.29, 0.5, 1])
seeds = st.integers(0, 1000)


def counted(mated, non_mated):
    """(FMR, FNMR) at each threshold, from the lowest."""
    mated, non_mated = np.array(mated), np.array(non_mated)
    return [
        (
            Fraction(int((non_mated >= t).sum()), len(non_mated)),
            Fraction(int((mated < t).sum()), len(mated)),
        )
        for t in [*sorted({*mated, *non_mated}), np.inf]
    ]


def eer_of(points):
    for (x0, y0), (x1, y1) in pairwise(points):
        if x0 >= y0 and x1 < y1:
            return float((x0 * y1 - x1 * y0) / (x0 - y0 + y1 - x1))
    raise AssertionError("the curve must cross the diagonal")


def fnmr_of(points, target):
    return float(min(fnmr for fmr, fnmr in points if fmr <= Fraction(str(target))))


def crew(seed, people=8, rows=150, apart=3):
    random = np.random.default_rng(seed)
    reference, probe = random.integers(people, size=(2, rows))
    probe[: rows // 5] = reference[: rows // 5]
    score = np.round(random.normal(apart * (reference == probe), 2))
    score[random.random(rows) < 0.03] = np.nan
    return Comparisons.of_people(
        score, reference, probe, search=random.integers(3, size=rows), distance=False
    )


@given(scores, scores, targets, st.booleans())
def test_eer_and_operating_points(mated, non_mated, target, distance):
    sign = -1 if distance else 1
    given_ = [sign * np.array([*each, np.nan, np.inf, -np.inf]) for each in (mated, non_mated)]
    found = measure(
        Comparisons.of_classes(*given_, distance=distance), MeasureOptions([target], bootstrap=0)
    )
    points, (point,) = counted(mated, non_mated), found.operating_points
    assert (found.mated, found.non_mated, found.failures) == (len(mated), len(non_mated), 6)
    assert found.eer == pytest.approx(eer_of(points))
    assert point.fnmr == fnmr_of(points, target)
    assert point.fmr <= target
    assert point.false_matches == sum(score >= sign * point.threshold for score in non_mated)
    assert point.frr.errors == sum(score < sign * point.threshold for score in mated) + 3


@given(scores, scores)
def test_the_det_curve_has_every_corner_and_no_other_point(mated, non_mated):
    _, fmr, fnmr = Curve.of(mated, non_mated).det()
    fast = set(zip(fmr, fnmr, strict=True))
    points = [(float(x), float(y)) for x, y in counted(mated, non_mated)]
    corners = {point for a, b in pairwise(points) if a[1] != b[1] for point in (a, b)}
    assert corners | {(1, 0), (0, 1)} == fast


def test_a_target_is_taken_as_it_was_written():
    assert Curve.of([200], range(100)).threshold_at(0.29) == 71  # 0.29 * 100 < 29 in floats


@pytest.mark.parametrize("dense_people", [0, 3000])
@pytest.mark.parametrize(("people", "rows", "apart"), [(3, 12, 1), (8, 200, -1), (6, 4000, 6)])
def test_weights_give_what_resampling_in_full_gives(monkeypatch, dense_people, people, rows, apart):
    monkeypatch.setattr(bootstrap, "DENSE_PEOPLE", dense_people)
    monkeypatch.setattr(arrays, "PIECE", 150)
    drawn = crew(rows, people, rows, apart)
    size = len(drawn.reference.names)
    weights = np.random.default_rng(1).multinomial(size, [1 / size] * size, 25).astype(np.uint16)
    monkeypatch.setattr(bootstrap, "_crews", lambda *_: [weights.T])
    for fmrs in ([0, 0.01], [0.29, 1]):
        expected = []
        for weight in weights:
            own, other = weight[drawn.reference.codes], weight[drawn.probe.codes]
            copies = np.where(drawn.mated, own, own * other) * np.isfinite(drawn.score)
            classes = [np.repeat(drawn.score[kind], copies[kind]) for kind in drawn.classes()]
            if all(map(len, classes)):
                points = counted(*classes)
                expected.append([eer_of(points), *(fnmr_of(points, fmr) for fmr in fmrs)])
        found = bootstrap.replicates(drawn, curve_of(drawn), fmrs, 25, 0)
        assert pytest.approx(np.array(expected)) == found.T


@given(seeds)
@settings(max_examples=20)
def test_intervals_from_arrays_are_those_from_counts(seed):
    rows = crew(seed)
    (point,) = measure(rows, MeasureOptions(thresholds=[2], bootstrap=1)).operating_points
    tries, errors = Counter(), Counter()
    for a, b, score in zip(rows.reference.codes, rows.probe.codes, rows.score, strict=True):
        tries[a, b] += int(np.isfinite(score))
        errors[a, b] += int(score < 2 if a == b else score >= 2)
    own = [(errors[a, b], tries[a, b]) for a, b in tries if a == b]
    pairs = {(a, b): (errors[a, b], tries[a, b]) for a, b in tries if a != b}
    assert point.fnmr_interval == pytest.approx(interval(by_person(own)))
    assert point.fmr_interval == pytest.approx(interval(by_pair(pairs)))


def test_the_order_of_rows_changes_nothing_and_the_seed_does(monkeypatch):
    monkeypatch.setattr(arrays, "PIECE", 700)
    rows = crew(0, people=40, rows=3000)
    shuffled = rows[np.random.default_rng(0).permutation(3000)]
    assert measure(shuffled) == measure(rows)
    first, other = (bootstrap.replicates(rows, curve_of(rows), [], 9, seed) for seed in (0, 1))
    assert (first != other).all()


def test_repeating_each_score_does_not_narrow_the_interval():
    rows = crew(0, people=40, rows=3000)
    once, repeated = measure(rows), measure(rows[np.tile(np.arange(3000), 4)])
    assert repeated.eer_interval == pytest.approx(once.eer_interval)


def test_a_small_crew_without_errors_does_not_prove_a_rate_of_zero():
    reference, probe = np.indices((25, 25)).reshape(2, -1)
    found = measure(Comparisons.of_people(reference == probe, reference, probe))
    assert found.eer == 0
    assert found.eer_interval == found.operating_points[0].fnmr_interval
    assert found.eer_interval == pytest.approx((0, 0.1476), abs=1e-4)


@given(seeds, st.integers(1, 4), st.integers(-2, 6))
@settings(max_examples=40)
def test_identification(seed, rank, threshold):
    rows = crew(seed, rows=70)
    lists = {}
    columns = rows.probe.codes, rows.search.codes, rows.mated, np.nan_to_num(rows.score, nan=-99)
    for person, search, mated, score in zip(*columns, strict=True):
        lists.setdefault((person, search), {True: [], False: []})[mated].append(score)
    mates = [(max(each[True]), each[False]) for each in lists.values() if each[True]]
    ranks = [(1 + sum(s >= mate for s in rivals), mate) for mate, rivals in mates if mate > -99]
    tops = [top for each in lists.values() if not each[True] and (top := max(each[False])) > -99]
    searches = Searches(rows)
    fnir, fpir, cmc = searches.fnir(rank, threshold), searches.fpir(threshold), searches.cmc()
    found = sum(place <= rank and mate >= threshold for place, mate in ranks)
    assert (fnir.errors, fnir.tries) == (len(mates) - found, len(mates))
    assert (fpir.errors, fpir.tries) == (sum(top >= threshold for top in tops), len(tops))
    assert list(cmc) == [sum(r <= k + 1 for r, _ in ranks) / len(mates) for k in range(len(cmc))]


def test_arrays_with_gaps_as_a_data_frame_has_them():
    species = np.array([None, np.nan, "glue", None], dtype=object)
    rows = Comparisons.of_people([9, 1, 9, None], [1, 1, 1, 2], [1, 2, 1, 2], species=species)
    found = measure(rows)
    assert (found.mated, found.non_mated, found.failures) == (1, 1, 1)
    assert [attack.species for attack in found.operating_points[0].attacks] == ["glue"]
    with pytest.raises(BadInput, match="has no id"):
        Comparisons.of_people([9, 1], [1, np.nan], [1, np.nan])
    with pytest.raises(BadInput, match="2 values of mated for 1 scores"):
        Comparisons.of_people([9], [1, 1], [1, 2])
