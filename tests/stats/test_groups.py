"""Rates by group and across groups, and FNIR against FPIR, beside direct counts."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from biorig.stats.comparisons import Comparisons, Grouping, Labels
from biorig.stats.identification import Searches
from biorig.stats.measure import MeasureOptions, measure
from biorig.stats.multimodal import FusionOptions, fuse

PEOPLE, THRESHOLD = 12, 6


def crossed(seed):
    """Two searches of each person against everyone, with ties and failures."""
    rng = np.random.default_rng(seed)
    search, probe, reference = np.indices((2, PEOPLE, PEOPLE)).reshape(3, -1)
    score = rng.integers(0, 8, len(probe)) + 3.0 * (probe == reference)
    score[rng.random(len(score)) < 0.1] = np.nan
    group = np.array(["a", "b", "c", ""])[rng.permutation(PEOPLE) % 4]
    return score, reference, probe, search, group


def point_of(rows):
    return measure(rows, MeasureOptions(thresholds=[THRESHOLD], bootstrap=0)).operating_points[0]


def counts(spread):
    return {group: (rate.errors, rate.tries) for group, rate in spread.rates.items()}


@pytest.mark.parametrize("seed", range(5))
def test_a_label_of_the_probe_gives_each_persons_group(seed):
    score, reference, probe, _, group = crossed(seed)
    point = point_of(Comparisons.of_people(score, reference, probe, group=group[probe]))
    found, usable, mated = point.by_group["group"], ~np.isnan(score), probe == reference
    cells = list(zip(group[reference], group[probe], strict=True))
    tries, errors = (
        Counter(cell for cell, is_in in zip(cells, rows, strict=True) if is_in and all(cell))
        for rows in (~mated & usable, ~mated & (score >= THRESHOLD))
    )
    matrix = {(c.reference, c.probe): (c.rate.errors, c.rate.tries) for c in found.across}
    assert matrix == {cell: (errors[cell], total) for cell, total in tries.items()}
    assert (found.people, found.ungrouped) == ({"a": 3, "b": 3, "c": 3}, 3)
    for name in "abc":
        own, others = (score[rows & (group[probe] == name)] for rows in (mated, ~mated & usable))
        assert counts(found.rates["fmr"])[name] == matrix[name, name]
        assert counts(found.rates["fnmr"])[name] == ((own < THRESHOLD).sum(), (own >= 0).sum())
        assert counts(found.rates["fta"])[name] == (np.isnan(own).sum(), len(own))
        assert counts(point.groups["fmr"])[name] == ((others >= THRESHOLD).sum(), len(others))


def test_a_label_that_is_no_persons_gives_no_matrix():
    score, reference, probe, search, _ = crossed(0)
    light = np.array(["dark", "bright"])[search]
    point = point_of(Comparisons.of_people(score, reference, probe, group=light))
    found = point.by_group["group"]
    assert (found.across, found.people) == ([], {})
    assert found.rates["fmr"] == point.groups["fmr"]
    assert sum(rate.errors for rate in found.rates["fmr"].rates.values()) == point.false_matches


def test_each_column_has_its_figures_and_a_reference_without_scores_is_an_fte():
    _, reference, probe, _, _ = crossed(0)
    score = np.where(reference == 0, np.nan, 9 * (probe == reference))
    columns = {"sex": ["f", "m"] * 6, "site": ["x"] * 4 + ["y"] * 8}
    groups = {name: Grouping(of_people=Labels.of(each)) for name, each in columns.items()}
    found = point_of(replace(Comparisons.of_people(score, reference, probe), groups=groups))
    sex, site = (each.rates for each in found.by_group.values())
    assert counts(sex["fte"]) == {"f": (1, 6), "m": (0, 6)}
    assert counts(site["fte"]) == {"x": (1, 4), "y": (0, 8)}
    assert counts(sex["fta"]) == {"f": (0, 10), "m": (0, 12)}
    assert sex["fte"].in_words.endswith("undefined, as a group had no error")
    assert sex["fmr"].in_words == "the measures are undefined, as no group had an error"


def test_a_fusion_keeps_its_peoples_groups():
    score, reference, probe, search, group = crossed(0)
    rows = Comparisons.of_people(score, reference, probe, search=search)
    rows = replace(rows, groups={"site": Grouping(of_people=Labels.of(group))})
    options = MeasureOptions(thresholds=[THRESHOLD], bootstrap=0)
    fused = fuse({"a": rows, "b": rows}, FusionOptions("max", normalisation="none"), options)
    assert fused.figures.operating_points[0].by_group == point_of(rows).by_group


@pytest.mark.parametrize("seed", range(5))
def test_where_every_search_has_a_mate_each_is_made_again_without_it(seed):
    score, reference, probe, search, _ = crossed(seed)
    score += np.random.default_rng(seed).integers(0, 4, len(score)) / 4
    rows = Comparisons.of_people(score, reference, probe, search=search)
    searches, without = Searches(rows), Searches(rows[~rows.mated])
    assert (searches.counts.mates_removed, without.counts.mates_removed) == (True, False)
    corners = set(zip(*searches.trade_off(2), strict=True))
    for threshold in np.unique(score[rows.mated & ~np.isnan(score)]):
        assert searches.fpir(threshold) == without.fpir(threshold)
        assert (searches.fpir(threshold).value, searches.fnir(2, threshold).value) in corners
    threshold = searches.threshold_at(0.25)
    rivals = np.nanmax(score[~rows.mated].reshape(-1, PEOPLE - 1), axis=1)
    below = rivals[rivals < threshold].max()
    assert searches.fpir(threshold).value <= 0.25 < searches.fpir(below).value
