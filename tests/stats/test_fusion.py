import json
from dataclasses import asdict, replace
from itertools import product

import msgspec
import numpy as np
import pytest

from biorig.errors import BadInput
from biorig.stats.comparisons import Comparisons
from biorig.stats.fusion import DecisionFusion, ScoreFusion, fit, held_out
from biorig.stats.measure import MeasureOptions
from biorig.stats.multimodal import FusionOptions, fuse, mfte, pair
from biorig.stats.repeatability import Setup, pool

QUICK = MeasureOptions([0.05], bootstrap=0)
SEEN = np.array([[0.0, 10], [4, 30]])
MATED = np.array([False, True])


def system(seed, people=30, apart=2.0):
    reference, probe = np.indices((people, people)).reshape(2, -1)
    score = np.random.default_rng(seed).normal(apart * (reference == probe))
    return Comparisons.of_people(score, reference, probe, distance=False)


@pytest.mark.parametrize(
    ("rule", "options", "expected"),
    [
        ("sum", {}, 0.25 + 0.75),
        ("min", {}, 0.25),
        ("max", {}, 0.75),
        ("weighted", {"weights": [3, 1]}, 0.75 + 0.75),
        ("quality", {}, 2 * (10 * 0.25 + 30 * 0.75) / 40),
        ("sum", {"distances": [False, True]}, 0.25 + 0.25),
        ("sum", {"normalisation": "z"}, -0.5 + 0.5),
        ("max", {"normalisation": "tanh"}, (np.tanh(0.005) + 1) / 2),
        ("sum", {"normalisation": "none", "distances": [True, False]}, 24),
    ],
)
def test_each_rule_on_one_presentation_from_plain_parameters(rule, options, expected):
    stored = json.dumps(asdict(fit(SEEN, MATED, rule, **options)))
    fusion = msgspec.json.decode(stored, type=ScoreFusion)
    assert fusion.one([1, 25], quality=[10, 30]) == pytest.approx(expected)


@pytest.mark.parametrize(("rule", "alone"), [("sum", 1.5), ("min", 0.75), ("max", 0.75)])
def test_a_missing_modality_fails_unless_it_may_be_skipped(rule, alone):
    assert fit(SEEN, MATED, rule).one([None, 25]) is None
    skipping = fit(SEEN, MATED, rule, missing="skip")
    assert skipping.one([None, 25]) == skipping.one([np.inf, 25]) == alone
    assert skipping.one([None, None]) is None


def test_logistic_fusion_finds_the_log_likelihood_ratio():
    mated = np.arange(40_000) < 10_000
    scores = np.random.default_rng(0).normal(np.outer(mated, [2, 0, 1]))
    fusion = fit(scores, mated, "logistic", "none", missing="skip")
    assert fusion.weights == pytest.approx([2, 0, 1], abs=0.08)
    assert fusion.one([2, 0, 1]) == pytest.approx(2.5, abs=0.1)
    assert fusion.one([2, 0, None]) == pytest.approx(2, abs=0.1)
    apart = fit(SEEN, MATED, "logistic")
    assert -50 < apart.one([0, 10]) < 0 < apart.one([4, 30]) < 50


@pytest.mark.parametrize("need", [1, 2, 3])
def test_a_vote_has_a_result_only_if_the_missing_could_not_turn_it(need):
    for votes in product([True, False, None], repeat=3):
        filled = product(*([True, False] if vote is None else [vote] for vote in votes))
        possible = {sum(each) >= need for each in filled}
        assert DecisionFusion(need, 3).one(votes) is (None if len(possible) > 1 else possible.pop())
    skipping = DecisionFusion(need, 3, "skip")
    assert [skipping.one([vote, None, None]) for vote in (True, False, None)] == [True, False, None]


def test_mfte_under_both_policies():
    found = mfte(np.array([[1, 1], [1, 0], [0, 1], [0, 0]], bool))
    assert (found["any"].value, found["all"].value) == (0.25, 0.75)


def test_each_row_is_scored_once_by_a_fit_that_saw_neither_of_its_people():
    rows, scored_times = system(0, people=23), 0
    for fitting, scored in held_out(rows, seed=0):
        seen, met = ({*rows.reference.codes[r], *rows.probe.codes[r]} for r in (fitting, scored))
        assert len(seen) >= 13
        assert not seen & met
        scored_times += scored
    assert (scored_times == 1).all()


def test_fitting_on_the_same_people_flatters_noise_and_is_shown():
    noise = {f"{n}": system(n, people=20, apart=0) for n in range(25)}
    honest = fuse(noise, FusionOptions("logistic"), QUICK)
    flattered = fuse(noise, FusionOptions("logistic", fit_on_all=True), QUICK)
    assert flattered.figures.eer < 0.35 < 0.4 < honest.figures.eer
    assert honest.fusion.fitted_on == "other people"
    assert flattered.fusion.fitted_on == "the same people"


def test_rows_are_paired_by_people_and_a_missing_one_is_counted():
    face, finger = system(1), system(2)
    whole = fuse({"face": face, "finger": finger}, FusionOptions("sum"), QUICK)
    assert whole.figures.eer < min(each.eer for each in whole.subsystems.values())
    turned = replace(finger, score=-finger.score, distance=True)[np.arange(900)[::-1]]
    assert (
        fuse({"face": face, "finger": turned}, FusionOptions("sum"), QUICK).figures == whole.figures
    )
    lacking = {"face": face, "finger": finger[finger.reference.codes > 0]}
    found = fuse(lacking, FusionOptions("sum"), QUICK)
    assert (found.figures.failures, found.figures.mated_failures.errors) == (30, 1)
    assert [found.fusion.mfte[policy].errors for policy in ("any", "all")] == [0, 1]
    assert fuse(lacking, FusionOptions("sum", missing="skip"), QUICK).figures.failures == 0
    assert found.fusion.digest != whole.fusion.digest


def test_rows_whose_pairing_would_be_a_guess_are_refused():
    face = system(1)
    with pytest.raises(BadInput, match="face repeats a comparison less often"):
        pair({"face": face, "finger": face[np.append(np.arange(900), 0)]})
    strangers = Comparisons.of_people([1, 0], ["a", "a"], ["a", "b"])
    with pytest.raises(BadInput, match="no comparison in common"):
        pair({"face": face, "finger": strangers})


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (FusionOptions("3-of-2"), "give 1 to 2"),
        (FusionOptions("product"), "is no fusion rule"),
        (FusionOptions("weighted", weights=[1]), "for each of the 2"),
        (FusionOptions("sum", weights=[1, 2]), "takes no weights"),
        (FusionOptions("quality"), "needs a quality"),
    ],
)
def test_a_recipe_that_cannot_work_is_refused(recipe, message):
    with pytest.raises(BadInput, match=message):
        fuse({"face": system(1), "finger": system(2)}, recipe, QUICK)


def test_only_repeats_are_pooled_and_a_refusal_says_what_differs():
    may = Setup("score", {"weights": (1.0, 2)}, [{"firmware": "1.0"}], {"by": "people"})
    june = replace(may, function={"weights": [1, 2.0]})
    assert may.digest() == june.digest()
    results = {"May": (may, {"a": (1, 5)}), "June": (june, {"a": (0, 5), "b": (2, 5)})}
    assert pool(results) == {"a": (1, 10), "b": (2, 5)}
    july = replace(may, subsystems=[{"firmware": "1.1"}])
    assert july.digest() != may.digest()
    with pytest.raises(BadInput, match=r'May and July .*1\.firmware is "1\.0" against "1\.1"'):
        pool(results | {"July": (july, {})})
