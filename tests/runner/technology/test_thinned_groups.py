"""Thinned scores give each group the figures that all the scores give it."""

import pytest

from biorig.runner.technology.census import Census
from biorig.runner.technology.criterion_figures import CriterionFigures
from biorig.runner.technology.failures import Failures
from biorig.runner.technology.group_figures import GroupFigures
from biorig.runner.technology.search_figures import searched
from biorig.stats.groups import by_group
from tests.runner.technology.test_doubts import profile_of
from tests.runner.technology.test_groups import SEX, each_sex
from tests.stats.test_thinned import PEOPLE, RANK, _small, both  # noqa: F401 (a fixture)

DETAILS = [{"sex": "fm"[n % 3 > 0], "age": str(18 + n)} for n in range(PEOPLE)]


def figures(scores, threshold, *criteria):
    profile = profile_of(*criteria, profile=SEX)
    (test,) = profile.technology_test
    whole = CriterionFigures(profile, test, scores, scores.sign * threshold, Failures())
    groups = GroupFigures(whole, Census.of(profile.quota, test, DETAILS))
    judged = [f for n, each in enumerate(test.criteria) for f in groups.judged(each, n)]
    column = groups.census.beside(scores, test).groups["age"]
    found = searched(whole, 1)
    searches = found and (found.at_fpir, [each for each in found.cmc if each.rank <= RANK])
    return judged, list(groups.splits(())), by_group(scores, column, [threshold], 0.95), searches


@pytest.mark.parametrize("once", [False, True])
@pytest.mark.parametrize(("shape", "metric"), [("smooth", "cosine"), ("signs", "euclidean")])
def test_the_figures_are_those_of_a_direct_count(shape, metric, once):
    criteria = [each_sex("fmr", 0.1, confidence=0.8), each_sex("fnmr", 0.1, at_fmr=0.01)]
    criteria += [] if once else [each_sex("fnir", 0.1, rank=2), each_sex("fpir", 0.1)]
    whole, thinned, threshold = both(0, shape, metric, once)
    direct, found = (figures(each, threshold, *criteria) for each in (whole, thinned))
    assert found == direct
    assert all(figure.count for figure in found[0][:2])


def test_below_the_floor_a_groups_fmr_is_not_measured():
    _, thinned, _ = both(0, "smooth", "cosine")
    judged, splits, (of_scores,), _ = figures(thinned, thinned.floor - 0.01, each_sex("fmr", 1))
    assert [each.value for each in judged] == [None, None]
    for split in splits:
        assert {each.value is None for each in split.figures} == {split.metric == "fmr"}
        assert not split.across
    assert (of_scores.across, of_scores.rates["fmr"].gini) == ([], None)
