"""Bounds on a corpus, what a vendor's file may hide, and counts of earlier rules."""

import math
from datetime import UTC, datetime
from itertools import product

import pytest
from msgspec.structs import replace

from biorig.method.events import Counted, Prepared
from biorig.method.fold.technology import advance
from biorig.method.profile.profile import Profile
from biorig.method.state.technology import TechnologyProgress
from biorig.method.verdict.technology_test import (
    doubtful_scores,
    judge_technology,
    threshold_question,
)
from biorig.runner.technology import score_blocks
from biorig.runner.technology.census import Census
from biorig.runner.technology.counts import ScoreCounter
from biorig.runner.technology.failures import Failures
from biorig.stats.bounds import by_person, upper_bound
from tests.support.lab import mated

NOW = datetime(2027, 1, 1, tzinfo=UTC)
FAR = {"metric": "far", "at_most": 0.01}
WOLF = 0  # matches everyone


def crossed(people=30, samples=lambda person: 4, wolf=False):
    """Rows of sample, probe, reference and score, in which every sample meets every reference."""
    return [
        (n, a, b, 90 if a == b or (wolf and a == WOLF and n == 0) else 10)
        for a, b in product(range(people), repeat=2)
        for n in range(samples(a))
    ]


def profile_of(*criteria, profile=None, **keys):
    test = {"id": "t", "corpus": "c", "min_subjects": 2, "criteria": criteria} | keys
    plain = {"name": "p", "modality": "any", "technology_test": [test]}
    return Profile.model_validate(plain | (profile or {}))


def count(rows, *criteria, sign=1, earlier_rules=False, people=(), **keys):
    """Counts a vendor's rows at a threshold of 50."""
    profile = profile_of(*criteria, **keys)
    progress = TechnologyProgress(profile.technology_test[0])
    prepared = Prepared(NOW, "t", "vendor", "", threshold=sign * 50, distance=sign < 0)
    sample, a, b, score = zip(*rows, strict=True)
    is_mated, score = [row[1] == row[2] for row in rows], [sign * each for each in score]
    census = Census.of(profile.quota, progress.test, people)
    counting = ScoreCounter(profile, progress.test, prepared, Failures(), census)
    counting.add(score_blocks.pack([score_blocks.rows(sample, a, a, b, b, is_mated, score)]))
    counted = Counted(NOW, "t", **counting.count())
    if earlier_rules:
        figures = (replace(f, flawless_bound=None, people_needed=None) for f in counted.figures)
        counted = replace(counted, rules=1, absent_pairs=0, at_worst=(), figures=tuple(figures))
    advance(progress, 2, prepared)
    advance(progress, 3, counted)
    return progress


def verdicts(progress):
    return tuple(judge_technology(progress, at_worst).verdict for at_worst in (False, True))


def doubts(progress):
    return {doubt.kind: doubt.count for doubt in doubtful_scores(progress)}


def rejecting(rows, *people, score=10):
    return [(n, a, b, score if a == b and a in people else s) for n, a, b, s in rows]


@pytest.mark.parametrize("metric", ["frr", "fnmr", "fnir"])
@pytest.mark.parametrize(
    ("method", "verdict"),
    [("cautious", "INCONCLUSIVE"), ("iso", "FAIL"), ("fido", "FAIL"), ("exact", "FAIL")],
)
def test_only_a_schemes_bound_fails_a_toe(metric, method, verdict):
    criterion = {"metric": metric, "at_most": 0.11, "confidence": 0.8, "method": method}
    status = judge_technology(count(rejecting(crossed(), 1, 2, 3), criterion))
    rate, people = status.rates[0], by_person([(4, 4)] * 3 + [(0, 4)] * 27)
    assert (status.verdict, rate.method) == (verdict, method)
    assert rate.bound == pytest.approx(upper_bound(people, 0.8, method))
    assert rate.flawless_bound == upper_bound(by_person([(0, 4)] * 30), 0.8, method)
    assert (rate.people_needed or 0) > 300 if method == "cautious" else not rate.people_needed


@pytest.mark.parametrize("earlier_rules", [False, True])
@pytest.mark.parametrize(
    ("criterion", "needed"),
    [
        ({"metric": "frr", "at_most": 0.05, "method": "fido"}, 33),
        ({"metric": "far", "at_most": 0.001, "method": "fido"}, 58),
        ({"metric": "eer", "at_most": 0.05}, 33),
        ({"metric": "fnmr", "at_fmr": 0.01, "at_most": 0.05}, 33),
    ],
)
def test_a_flawless_toe_is_told_how_many_people_it_takes(criterion, needed, earlier_rules):
    criterion |= {"confidence": 0.8}
    short, *others = (
        judge_technology(count(crossed(people), criterion, earlier_rules=earlier_rules))
        for people in (20, needed - 1, needed)
    )
    assert (short.rule.name, short.rates[0].people_needed) == ("too_few_for_bound", needed)
    assert [status.verdict for status in others] == ["INCONCLUSIVE", "PASS"]


def test_an_error_no_longer_helps_a_count_of_earlier_rules():
    criterion = {"metric": "frr", "at_most": 0.05, "confidence": 0.8, "method": "fido"}
    counted = count([(9, 0, 0, 10), *crossed(25)], criterion).counted
    progress = TechnologyProgress(profile_of(criterion).technology_test[0])
    advance(progress, 2, Prepared(NOW, "t", "images", ""))
    advance(
        progress, 3, replace(counted, rules=1, figures=(replace(counted.figures[0], bound=0.02),))
    )
    assert judge_technology(progress).rule.name == "too_few_for_bound"


def unequal(person):
    return 1 + person % 4


COMPLETE = {
    "both ways": crossed(),
    "unequal samples": crossed(samples=unequal),
    "one way": [row for row in crossed() if row[1] <= row[2]],
    "one way, unequal samples": [row for row in crossed(samples=unequal) if row[1] <= row[2]],
    "open set": [row for row in crossed(samples=unequal) if row[1] > 4 and row[2] < 24],
}


@pytest.mark.parametrize("layout", COMPLETE)
def test_a_complete_file_raises_no_doubt(layout):
    progress = count(COMPLETE[layout], FAR | {"at_most": 0})
    assert (verdicts(progress), doubts(progress)) == (("PASS", "PASS"), {})


def is_false_match(row):
    return row[1] != row[2] and row[3] > 50


BAD = crossed(wolf=True)  # 29 false matches in 3,480
HIDDEN = {
    "blanked": ([(*r[:3], math.nan) if is_false_match(r) else r for r in BAD], "empty_score"),
    "deleted": ([r for r in BAD if not is_false_match(r)], "no_score"),
    "one direction deleted": ([r for r in BAD if r[1] != WOLF or r[2] == WOLF], "no_score"),
    "a person's deleted": ([r for r in BAD if r[1] == r[2] or WOLF not in r[1:3]], "no_score"),
}


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("how", HIDDEN)
@pytest.mark.parametrize(
    "criterion",
    [
        FAR | {"at_most": 0.005},
        FAR | {"confidence": 0.8, "method": "fido"},
        {"metric": "fpir", "at_most": 0.005},
        {"metric": "fnir", "at_most": 0.005},
        {"metric": "eer", "at_most": 0.005},
        {"metric": "fnmr", "at_fmr": 0.001, "at_most": 0.5},
    ],
)
def test_hiding_false_matches_does_not_pay(criterion, how, sign):
    rows, kind = HIDDEN[how]
    assert verdicts(count(BAD, criterion, sign=sign)) == ("FAIL", "FAIL")
    progress = count(rows, criterion, sign=sign)
    both_ways = how == "a person's deleted" and criterion["metric"] in ("fpir", "fnir")
    assert (verdicts(progress), doubts(progress)) == (("PASS", "FAIL"), {kind: 29 + 29 * both_ways})


def test_repeating_the_other_rows_does_not_pay():
    rows = BAD + [row for row in BAD if not is_false_match(row)]
    assert verdicts(count(rows, FAR | {"at_most": 0.005})) == ("PASS", "FAIL")


@pytest.mark.parametrize("metric", ["fnmr", "fta"])
def test_hiding_false_non_matches_does_not_pay(metric):
    criterion = {"metric": metric, "at_most": 0.03}
    blanked = rejecting(crossed(), 7, score=math.nan)
    assert verdicts(count(blanked, criterion))[1] == "FAIL"
    deleted = count([row for row in crossed() if row[1:3] != (7, 7)], criterion)
    assert (verdicts(deleted), doubts(deleted)) == (("PASS", "FAIL"), {"no_score": 1})


def test_a_little_doubt_changes_nothing():
    progress = count(crossed()[:4] + crossed()[5:], FAR | {"confidence": 0.8})
    assert (verdicts(progress), doubts(progress)) == (("PASS", "PASS"), {"no_score": 1})


def test_sampled_pairs_need_the_profiles_leave_and_no_table_of_all_pairs():
    people = 30_000
    ring = [(0, a, (a + n) % people, 10 if n else 90) for a in range(people) for n in (0, 1)]
    progress = count(ring, FAR)
    assert verdicts(progress) == ("PASS", "FAIL")
    assert doubts(progress) == {"no_score": people * (people - 3) // 2}
    allowed = count(HIDDEN["deleted"][0], FAR, sampled_pairs=True)
    assert (verdicts(allowed), doubts(allowed)) == (("PASS", "PASS"), {})


@pytest.mark.parametrize("how", ["blanked", "deleted", "one direction deleted"])
def test_a_count_of_earlier_rules_shows_its_gaps(how):
    rows, kind = HIDDEN[how]
    progress = count(rows, FAR | {"at_most": 0.005}, earlier_rules=True)
    assert (verdicts(progress), list(doubts(progress))) == (("PASS", "FAIL"), [kind])


@pytest.mark.parametrize("layout", ["both ways", "unequal samples", "one way"])
def test_a_complete_count_of_earlier_rules_keeps_its_pass(layout):
    progress = count(COMPLETE[layout], FAR | {"confidence": 0.8}, earlier_rules=True)
    assert (verdicts(progress), doubts(progress)) == (("PASS", "PASS"), {})


@pytest.mark.parametrize("score", [10, math.nan])
@pytest.mark.parametrize(("ceiling", "allowed"), [(None, 6), (0.05, 3)])
def test_a_threshold_that_rejects_too_much_is_questioned(ceiling, allowed, score):
    scenario = [mated(criteria=[{"metric": "frr", "at_most": ceiling}])] if ceiling else []
    profile = Profile.model_validate(profile_of(FAR).model_dump() | {"test": scenario})
    few, many = (
        threshold_question(profile, judge_technology(count(rows, FAR)))
        for rows in (rejecting(crossed(), *range(n), score=score) for n in (allowed, allowed + 1))
    )
    assert few is None
    assert f"{4 * allowed + 4} of 120 mated" in many


@pytest.mark.parametrize("way_out", ["erase", "skip"])
async def test_a_failed_count_of_kept_samples_is_not_forgotten(lab, way_out):
    """With this seed every false match is S4's. A withdrawal has the samples counted again."""
    bench = {"adapter": "camera", "settle_s": 0, "matcher": {"kind": "simulated"}}
    bench["simulator"] = {"seed": 4, "fta": 0, "fnmr": 0, "fmr": 0.06}
    cross = {"id": "x", "samples_of": "mated", "min_subjects": 3, "criteria": [FAR]}
    profile = {"keep_samples": True, "technology_test": [cross]}
    lab.write(mated(min_subjects=4, min_trials=2), crew=4, bench=bench, profile=profile)
    assert (await lab.run()).verdict == "FAIL"

    await lab.withdraw(seq=next(a for a in lab.attempts("trial") if a.subject == "S2").seq)
    if way_out == "erase":
        assert lab.cli("erase", lab.file, "S4", "--reason", "asked").returncode == 0
        (lab.folder / "crew.csv").write_text("id\nS1\nS2\nS3")
    else:
        await lab.do("skip", test="x")
    status = await lab.run()
    assert status.tests[1].verdict == ("PASS" if way_out == "erase" else "INCONCLUSIVE")
    (point,) = (point for point in status.open_points if point.test == "x")
    assert (status.verdict, point.doubts[0].kind) == ("INCONCLUSIVE", "recounted")
    await lab.do("rule", point=point.id, upheld=True)
    assert lab.status().verdict == "FAIL"
