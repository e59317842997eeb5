"""Which method an evaluation's intervals follow, and how they are shown."""

import json
import re

import pytest
from msgspec.structs import replace
from scipy import stats

from biorig.method.profile.profile import Profile
from biorig.method.status import Rate
from biorig.method.verdict.intervals import in_words, procedure_of
from biorig.method.verdict.technology_test import judge_technology
from biorig.report.sections.rate_tables import _against
from biorig.stats.intervals import Basis
from tests.report.helpers import draft, run_with, words_of
from tests.runner.technology.test_doubts import FAR, count, crossed
from tests.support.lab import attack, mated


def bounded(metric, method):
    return {"metric": metric, "at_most": 0.5, "confidence": 0.8, "method": method}


def test_a_rate_follows_its_criterion_then_its_test_then_the_profile():
    def method(test, metric, *tests, **keys):
        profile = Profile.model_validate({"name": "p", "modality": "any", "test": tests} | keys)
        return procedure_of([profile], test, metric).method

    fido = mated(id="a", criteria=[bounded("frr", "fido"), {"metric": "fte", "at_most": 0.1}])
    mixed = mated(id="b", criteria=[bounded("frr", "iso"), bounded("fta", "exact")])
    assert method("a", "fte", fido, mixed) == method("attack", "iapar", fido, attack()) == "fido"
    assert method("b", "fta", fido, mixed) == "exact"
    assert method("b", "fte", fido, mixed) == "cautious"
    assert method("attack", "iapar", fido, mixed, attack()) == "cautious"
    # A criterion that cannot name a method has no say.
    eer = {"id": "t", "corpus": "c", "min_subjects": 2, "criteria": [bounded("eer", "cautious")]}
    assert method("attack", "iapar", fido, attack(), technology_test=[eer]) == "fido"


async def evaluated(lab, method):
    plan = {"min_subjects": 6, "min_trials": 4}
    species = [{"id": "paper"}, {"id": "glue"}]
    tests = mated(criteria=[bounded("frr", method)], **plan), attack(settings=species, **plan)
    lab.write(*tests, crew=6)
    await run_with(lab, lambda cue: [cue.place.test == "mated" or cue.place.role != "trial"])
    found = json.loads(lab.cli("rates", "e", "--json").stdout)
    return {rate["metric"]: rate for test in found["tests"] for rate in test["rates"]}


async def test_a_fido_evaluation_by_each_way_out(lab):
    rates = await evaluated(lab, "fido")
    riapar, iapar, frr = rates["riapar"], rates["iapar"], rates["frr"]
    beside = pytest.approx(stats.binomtest(0, 24).proportion_ci())
    basis = {"method": "fido", "confidence": 0.95, "unit": "person", "units": 6}
    assert iapar["interval_basis"] == basis | {"over_presentations": beside}
    assert riapar["interval"] is riapar["interval_basis"] is None
    for term, own in zip(riapar["terms"], (iapar, frr), strict=True):
        assert all(term[key] == own[key] for key in ("interval", "interval_basis", "bound"))

    bound = "one-sided 80% bound of 26.8% (FIDO bootstrap, over 6 people), or up to 6.49% over pres"
    printed = lab.cli("rates", "e").stdout
    assert f"FRR: 0% (0 of 24); {bound}" in printed
    assert "IAPAR: 95% interval 0% to 61.5% (FIDO bootstrap, over 6 people)" in printed

    front, _, rest = words_of(draft(lab)).partition("Contents")
    assert "Interval (FIDO bootstrap)" in front
    assert "up to 26.8% over 6 people one-sided 80% confidence up to 6.49% over pres" in front
    assert "0% to 61.5% over 6 people 95% confidence 0% to 14.2% over presentations" in front
    assert "not measured" not in front + rest
    assert "FRR = FNMR = GFRR" in rest
    assert "FTA = BPNRR" in rest
    assert rest.count("every species 0% (0 of 24)") == 1
    assert bound in rest  # as a part of RIAPAR
    assert rest.count("drawn again, with replacement") == 1
    assert "aboratory's method" not in rest


async def test_an_exact_evaluation_counts_presentations(lab):
    rates = await evaluated(lab, "exact")
    for metric, tries in ("iapar", 24), ("fte", 6):
        assert rates[metric]["interval"] == pytest.approx(stats.binomtest(0, tries).proportion_ci())
    assert rates["gfrr"]["interval"][1] > rates["fte"]["interval"][1]  # it takes in both doubts
    words = words_of(draft(lab))
    assert "0 of 24 0% to 14.2% over presentations" in words
    assert "over 6 people" not in words


def test_a_technology_test_follows_its_method_and_old_figures_are_labelled_as_they_were():
    def words():
        return {rate.name: in_words(rate) for rate in judge_technology(progress).rates}

    progress = count(crossed(), FAR | {"confidence": 0.8, "method": "exact"})
    judged = "one-sided 80% bound of 0.0462% (Clopper-Pearson, over 3,480 comparisons)"
    assert words()["FAR"] == judged
    assert words()["FNMR"] == "95% interval 0% to 3.03% (Clopper-Pearson, over 120 presentations)"
    assert words()["EER"].endswith("(bootstrap of the threshold, over 30 people)")

    unlabelled = tuple(replace(each, interval_basis=None) for each in progress.counted.figures)
    progress.counted = replace(progress.counted, figures=unlabelled)
    assert words()["FAR"] == judged
    assert words()["FMR"].endswith("(laboratory's method, over pairs)")
    assert words()["EER"].endswith("(bootstrap of the threshold, over people)")


@pytest.mark.parametrize(
    ("claim", "finding"),
    [(0.07, "supported"), (0.03, "within the interval"), (0.01, "contradicted: at least 2%")],
)
def test_a_declared_rate_is_supported_by_the_judged_bound_and_contradicted_only_at_95(
    claim, finding
):
    basis = Basis("fido", 0.95, "person", 25)
    judged = {"confidence": 0.8, "bound": 0.065, "method": "fido"}
    rate = Rate("frr", 10, 200, 0.05, interval=(0.02, 0.15), interval_basis=basis, **judged)
    assert _against(claim, rate).note == finding


async def test_page_one_shows_the_judged_rate_and_a_higher_one_that_limits_decide(lab):
    judged = mated(id="judged", criteria=[{"metric": "frr", "at_most": 0.5}])
    await lab.write(judged, mated(id="limited"), words="match non_match").run()
    front = words_of(draft(lab)).partition("Contents")[0]
    assert re.search("FRR false reject rate 0% .*: met .*judged FRR [a-z ]*100% .* limited", front)
