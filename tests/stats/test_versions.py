"""Two versions on the same pairs."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks.comparing import FMR, THRESHOLD, World, trial, versions
from biorig.errors import BadInput
from biorig.scores import Comparisons, MeasureOptions, compare
from biorig.stats import thinning
from biorig.stats.comparisons import Origin
from tests.stats.test_thinned import both

ASKED = MeasureOptions([FMR, 0.1], [THRESHOLD], bootstrap=0)


def crew(seed=0, people=40, **world):
    return versions(np.random.default_rng(seed), World(people, people - 1, 0.1, **world))


def each_difference(found):
    points = found.comparison.operating_points
    rates = [rate for point in points for rate in (point.fnmr, point.frr, point.fmr) if rate]
    return [found.comparison.eer, found.comparison.mated_failures, *rates]


def write(name, scores, column="score", rows=slice(None)):
    table = zip(scores.reference.codes, scores.probe.codes, scores.score, strict=True)
    lines = np.array([f"P{reference},P{probe},{score}" for reference, probe, score in table])
    Path(name).write_text("\n".join([f"reference,probe,{column}", *lines[rows]]))
    return name


@pytest.mark.parametrize("world", [World(30, 29, 0.3), World(150, 15, 0.1)])
def test_false_alarms_come_about_as_often_as_stated(world):
    alarms, _ = trial(world, 500)
    assert alarms == pytest.approx([0.05] * 4, abs=0.025)


@pytest.mark.parametrize("step", [0.25, 0.7])
def test_coarse_scores_raise_false_alarms_about_as_often(step):
    (at_fmr, eer, *_), _ = trial(World(200, 15, 0.3, step=step), 400)
    assert (at_fmr, eer) == pytest.approx([0.045] * 2, abs=0.03)


def test_a_real_difference_is_found_where_each_version_s_intervals_overlap():
    world = World(300, 40, 0.05, fnmr_b=0.07)
    found, held = trial(world, 40)
    assert (found[0] > 0.8, held > 0.85) == (True, True)
    alone = compare(versions(np.random.default_rng(0), world), MeasureOptions([FMR], bootstrap=200))
    a, b = (each.operating_points[0].fnmr_interval for each in alone.systems.values())
    assert a.low < b.high


def test_the_order_and_the_scale_of_scores_make_no_difference():
    a = crew()["A"]
    shuffled = a[np.random.default_rng(1).permutation(len(a.score))]
    b = replace(shuffled, score=np.exp(-shuffled.score), distance=True)
    found = compare({"A": a, "B": b}, ASKED, [np.exp(-THRESHOLD)])
    for each in each_difference(found):
        assert (each.difference, each.p_value, each.people_differing) == (0, 1, 0)
        assert each.interval.low < 0 < each.interval.high


@pytest.mark.parametrize("seed", range(12))
def test_a_swap_mirrors_it_and_intervals_agree_with_p(seed):
    systems = crew(seed, people=12 + 4 * seed, fnmr_b=0.2, step=0.2 * (seed % 2))
    systems["B"].score[:: 50 + seed] = np.nan
    asked = replace(ASKED, confidence=(0.8, 0.95, 0.99)[seed % 3])
    found, swapped = (compare(dict(way(systems.items())), asked) for way in (iter, reversed))
    for ours, theirs in zip(each_difference(found), each_difference(swapped), strict=True):
        low, high = ours.interval
        assert (theirs.difference, *theirs.interval, theirs.p_value) == pytest.approx(
            (-ours.difference, -high, -low, ours.p_value)
        )
        assert (low <= 0 <= high) == (ours.p_value >= 1 - asked.confidence)
    a, b = (each.operating_points for each in found.systems.values())
    assert [point.fnmr_difference for point in found.comparison.operating_points] == [
        second.fnmr - first.fnmr for first, second in zip(a, b, strict=True)
    ]


@pytest.mark.parametrize(("people", "is_shown"), [(1, False), (5, False), (8, True)])
def test_many_errors_of_few_people_show_nothing(people, is_shown):
    a = crew(people=100)["A"]
    b = replace(a, score=np.where(a.mated & (a.probe.codes < people), -9, a.score))
    for point in compare({"A": a, "B": b}, ASKED).comparison.operating_points:
        assert (point.p_value < 0.05, point.interval.low > 0) == (is_shown, is_shown)


def test_one_person_who_moves_a_threshold_shows_nothing():
    a = crew(people=100)["A"]
    b = replace(a, score=np.where(~a.mated & (a.probe.codes == 0), a.score + 3, a.score))
    (point,) = compare({"A": a, "B": b}, MeasureOptions([FMR])).comparison.operating_points
    assert (point.fnmr.people_differing > 20, point.p_value > 0.05) == (True, True)


def test_failing_on_the_hard_samples_does_not_look_better():
    a = crew(people=100)["A"]
    b = replace(a, score=np.where(a.mated & (a.score < THRESHOLD + 0.5), np.nan, a.score))
    found = compare({"old": a, "new": b}, ASKED).comparison
    assert "new has a lower FNMR than old" in found.conclusion
    assert "with failures counted as rejections, new has a higher FRR" in found.conclusion
    assert found.mated_failures.interval.low > 0


def test_the_command(scores):
    a, b = crew(people=60, fnmr_b=0.3).values()
    files = (
        write("a.csv", a),
        write("b.csv", replace(b, score=-b.score), "distance", slice(None, None, -1)),
    )
    found = scores.json(*files, "--compare", "--fmr", FMR)
    (point,), (of_a, of_b) = found["comparison"]["operating_points"], found["systems"]
    difference = of_b["operating_points"][0]["fnmr"] - of_a["operating_points"][0]["fnmr"]
    assert 0 < point["interval"][0] < point["fnmr_difference"] == difference
    assert point["p_value"] < 0.05
    last = scores.run(*files, "--compare", "--bootstrap", 0).stdout.splitlines()[-1]
    assert last.startswith("On the same 60 people, at an FMR of 1%, b.csv has a higher FNMR than")
    same = scores.json("a.csv", "a.csv", "--compare")["comparison"]["operating_points"]
    assert {(each["fnmr_difference"], each["p_value"]) for each in same} == {(0, 1)}
    assert "--threshold-b" in scores.refusal(*files, "--compare", "--threshold", 2)
    assert "two versions" in scores.refusal("a.csv", "--compare")
    write("b.csv", replace(b, score=-b.score))
    assert "b.csv: the EER would be" in scores.refusal(*files, "--compare")


def test_other_pairs_are_refused_with_how_they_differ(scores):
    rows = "reference,probe,score\na,a,9\nb,b,8\na,b,1\nb,a,2\n"
    Path("a.csv").write_text(f"{rows}c,c,9\na,c,1\na,a,7\n")
    Path("b.csv").write_text(f"{rows}d,d,9\n")
    said = " ".join(scores.refusal("a.csv", "b.csv", "--compare").split())
    assert "2 pairs only in a.csv [reference 'a', probe 'c': 1 non-mated] [" in said
    assert "1 pair only in b.csv [reference 'd', probe 'd': 1 mated]" in said
    assert "number of rows [reference 'a', probe 'a': 2 mated against 1 mated]" in said
    Path("b.csv").write_text(f"{rows}c,c,\na,c,\na,a,7\n")
    assert scores.json("a.csv", "b.csv", "--compare")["comparison"]["non_mated_failures"] == [0, 1]


def test_fingers_samples_and_labels_are_part_of_a_pair(scores):
    def refusal(header, rows, old, new):
        Path("a.csv").write_text(text := "\n".join([header, *rows.split()]))
        Path("b.csv").write_text(text.replace(old, new))
        by = scores.json("a.csv", "a.csv", "--compare")["comparison"]["paired_by"]
        return by, " ".join(scores.refusal("a.csv", "b.csv", "--compare").split())

    fingers = "reference,probe,reference_person,probe_person,score"
    rows = "a1,a1,a,a,9 b1,b1,b,b,8 a1,b1,a,b,1"
    by, said = refusal(fingers, rows, "a1,b1", "a1,b2")
    assert (by, "1 pair only in b.csv [reference 'a1', probe 'b2'" in said) == ("person", True)
    assert "not of the same people" in refusal(fingers, rows, ",a,b,", ",a,c,")[1]
    rows = "a1,a2,1,9 b1,b2,1,8 a1,b2,0,1 b1,a2,0,2"
    by, said = refusal("image1,image2,label,score", rows, "b2,0", "b2,1")
    assert by == "linked ids"
    assert "another label [reference 'a1', probe 'b2', search 'b2': 1 non-mated against 1 m" in said


def test_scores_without_ids_are_refused():
    scores = Comparisons.of_classes([9, 8], [1, 2])
    with pytest.raises(BadInput, match="A: no column is taken as ids"):
        compare({"A": scores, "B": scores})


@pytest.mark.parametrize(("seed", "shape"), [(1, "smooth"), (2, "whole")])
def test_thinned_scores_give_the_differences_of_whole_ones(seed, shape, monkeypatch):
    monkeypatch.setattr(thinning, "ROUTINE", 30)
    tables = [both(seed, shape, metric)[:2] for metric in ("cosine", "euclidean")]
    asked = MeasureOptions([0.001, 0.05], bootstrap=0)
    whole, thinned = (
        compare({"A": known(a), "B": known(b)}, asked).comparison
        for a, b in zip(*tables, strict=True)
    )
    (kept, counted), (exact, deep) = thinned.operating_points, whole.operating_points
    assert (kept.from_tail, counted.from_tail, deep.from_tail) == (False, True, False)
    assert (kept.fnmr_difference, *kept.interval) == pytest.approx(
        (exact.fnmr_difference, *exact.interval), abs=1e-3
    )
    assert counted.fnmr_difference == deep.fnmr_difference
    assert counted.interval.high - counted.interval.low >= 0.9 * (
        deep.interval.high - deep.interval.low
    )


def known(scores):
    names = [str(number) for number in range(scores.search.codes.max() + 1)]
    return replace(scores, search=replace(scores.search, names=names), origin=Origin("one corpus"))
