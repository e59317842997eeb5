"""A technology TEST's rates by group, its criteria for each group, and its 1:N figures."""

import pytest

from biorig.errors import BadInput
from biorig.lab.read.rates import plots
from biorig.lab.setup.check import check
from biorig.method.verdict.technology_test import judge_technology as judged
from biorig.runner.technology import score_blocks
from biorig.runner.technology.group_figures import derived_splits
from biorig.scores import MeasureOptions, measure
from biorig.store.db.tables import blocks
from tests.report.helpers import draft, words_of
from tests.runner.technology.test_doubts import count, crossed, verdicts
from tests.support.lab import EVALUATOR, mated

SEX = {"quota": [{"column": "sex", "groups": ["f", "m"]}]}
PEOPLE = [{"sex": "fm"[n % 2]} for n in range(30)]


def each_sex(metric, at_most, **keys):
    return {"metric": metric, "at_most": at_most, "each": "sex"} | keys


def by_sex(rows, *criteria, people=PEOPLE, **keys):
    return count(rows, *criteria, people=people, profile=SEX, **keys)


def with_score(rows, score, *pairs):
    return [(n, a, b, score if (a, b) in pairs else s) for n, a, b, s in rows]


MISSED = with_score(crossed(), 10, (0, 0), (2, 2))  # 8 of the 60 mated rows of f


@pytest.mark.parametrize(
    ("criterion", "rows", "verdict", "reason"),
    [
        (each_sex("fnmr", 0.1), MISSED, "FAIL", "FNMR for sex f is 13.33% (8 of 60)"),
        (each_sex("fnmr", 0.2), MISSED, "PASS", ""),
        (each_sex("fnmr", 0.2, confidence=0.8), MISSED, "INCONCLUSIVE", "for sex f"),
        (each_sex("fnmr", 0.2, times_overall=1.5), MISSED, "FAIL", "overall rate of 6.667%"),
        (each_sex("fnmr", 0.1, at_fmr=0.01), MISSED, "FAIL", "FNMR at FMR 1% for sex f"),
        (each_sex("fnir", 0.1), MISSED, "FAIL", "FNIR at rank 1 for sex f is 13.33%"),
        (each_sex("fmr", 0.004), with_score(crossed(), 90, (1, 3)), "FAIL", "m is 0.4762% (4 of"),
        (each_sex("fmr", 0.004), with_score(crossed(), 90, (1, 2)), "PASS", ""),
        (each_sex("fpir", 0.05), with_score(crossed(), 90, (1, 2)), "FAIL", "m is 6.667% (4 of 60"),
    ],
)
def test_a_criterion_holds_for_each_group(criterion, rows, verdict, reason):
    status = judged(by_sex(rows, criterion))
    assert (status.verdict, reason in status.rule.reason) == (verdict, True), status.rule
    everybody, *groups = (
        r
        for r in status.rates
        if (r.metric, r.at_fmr) == (criterion["metric"], criterion.get("at_fmr"))
    )
    assert [(r.group, r.threshold) for r in groups] == [(g, everybody.threshold) for g in "fm"]
    assert (everybody.group, everybody.at_most) == (None, None)


@pytest.mark.parametrize(
    ("women", "rows", "keys", "verdict", "rule"),
    [
        (4, crossed(), {}, "INCONCLUSIVE", "min_group"),
        (0, crossed(), {}, "INCONCLUSIVE", "not_measured"),
        (4, MISSED, {}, "FAIL", "criterion"),  # 8 of 16 + 4
        (15, MISSED, {"min_subjects": 34}, "FAIL", "criterion"),  # 8 of 60 + 16
        (15, MISSED, {"min_subjects": 35}, "INCONCLUSIVE", "formula_1"),
    ],
)
def test_too_few_people_never_pass(women, rows, keys, verdict, rule):
    people = [{"sex": "f" if n < women else "m"} for n in range(30)]
    status = judged(by_sex(rows, each_sex("fnmr", 0.1), people=people, **keys))
    assert (status.verdict, status.rule.name) == (verdict, rule)


def test_distances_are_split_as_similarities_are():
    rows = with_score(MISSED, 90, (1, 2), (3, 5))
    alike, apart = (by_sex(rows, each_sex("fmr", 1), sign=sign).counted.splits for sign in (1, -1))
    assert [(s.across, [f.count for f in s.figures]) for s in apart] == [
        (s.across, [f.count for f in s.figures]) for s in alike
    ]
    assert ("f", "m", 4, 900) in apart[1].across


def test_a_vendors_gaps_count_against_their_own_group():
    blanked = with_score(crossed(), float("nan"), (0, 0), (2, 2))
    assert verdicts(by_sex(blanked, each_sex("fnmr", 0.1))) == ("PASS", "FAIL")
    assert verdicts(by_sex(blanked, each_sex("fnmr", 0.14))) == ("PASS", "PASS")
    dropped = [row for row in crossed() if row[1:3] != (1, 3)]
    assert verdicts(by_sex(dropped, each_sex("fmr", 0.004))) == ("PASS", "FAIL")
    # At worst the gaps of m would even the rates out, but they are no excuse for those of f.
    both = with_score(with_score(blanked, 10, (4, 4), (5, 5)), float("nan"), (1, 1), (3, 3))
    assert verdicts(by_sex(both, each_sex("fnmr", 1, times_overall=1.25))) == ("PASS", "FAIL")


def corpus(technology, lab, *criteria, sex="fm" * 6, **keys):
    """People who are far apart, but for 2 and 4. Person 0 cannot enrol; 1 and 6 have errors."""
    images = {f"p{n}": f"{100 * n} {100 * n} {100 * n}" for n in range(len(sex))}
    images |= {"p0": "blank blank blank", "p1": "100 blank 100", "p6": "600 600 650"}
    images |= {"p4": "202 202 202"}
    rows = (
        f"p{n},{own.strip()},{'Oslo' if n < 6 else 'Rome'},name{n}" for n, own in enumerate(sex)
    )
    (lab.folder / "people.csv").write_text(
        "\n".join(["id,Sex,site,name", *sorted(rows, reverse=True)])
    )
    table = {"images": "images", "people": "people.csv"}
    return technology(*criteria, images=images, corpus=table, **keys)


def stored(lab):
    with lab.loaded() as loaded:
        return score_blocks.stored(loaded.journal, loaded.evaluation.technology["t"])


def shown(lab, test=0):
    return {
        (each.column, each.metric): {g.group: (g.rate.count, g.rate.total) for g in each.groups}
        for each in lab.evaluation.rates().tests[test].groups
    }


async def test_a_corpus_is_split_by_its_peoples_groups(technology, lab):
    test = {"groups": ["Site"], "ranks": [2]}
    status = await corpus(technology, lab, each_sex("fte", 0.1), test=test, profile=SEX).run()
    assert "FTE for sex f is 16.67% (1 of 6)" in status.tests[0].rule.reason
    (lab.folder / "people.csv").write_text("id,sex\np1,f")
    found = shown(lab)
    assert {column for column, _ in found} == {"sex", "site"}
    assert [found["sex", metric] for metric in ("fnmr", "fmr", "fte", "fta")] == [
        {"f": (1, 10), "m": (0, 11)},
        {"f": (4, 40), "m": (0, 55)},
        {"f": (1, 6), "m": (0, 6)},
        {"f": (0, 10), "m": (1, 12)},
    ]
    assert len(status.tests[0].technology.groups) == 16

    (rates,) = lab.evaluation.rates().tests
    fmr = next(each for each in rates.groups if (each.column, each.metric) == ("sex", "fmr"))
    matrix = {(c.reference, c.probe): (c.rate.count, c.rate.total) for c in fmr.across}
    assert (matrix["f", "m"], matrix["m", "f"]) == ((0, 55), (0, 60))
    (point,) = measure(stored(lab), MeasureOptions(thresholds=[95])).operating_points
    cells = point.by_group["sex"].across
    assert {(c.reference, c.probe): (c.rate.errors, c.rate.tries) for c in cells} == matrix

    searches = rates.identification
    assert (searches.gallery, searches.mated_searches, searches.non_mated_searches) == (11, 22, 21)
    assert [(r.rank, r.count) for r in searches.cmc] == [(1, 2), (2, 1), (5, 1), (10, 1)]
    assert {"CMC of TEST t", "FNIR against FPIR of TEST t"} < set(lab.evaluation.call(plots))

    with lab.loaded() as loaded:
        progress = loaded.evaluation.technology["t"]
        assert (
            derived_splits(loaded.journal, loaded.evaluation, progress) == progress.counted.splits
        )
    assert lab.evaluation.verify().sound
    for kind in ("tries", "groups"):
        lab.sql(f"UPDATE blocks SET body = x'00' WHERE kind = '{kind}'")
        assert f"the {kind} of event" in lab.evaluation.verify().problem


async def test_small_groups_are_pooled_and_frozen_at_the_start(technology, lab, monkeypatch):
    corpus(technology, lab, sex="fmfmfmfmfmfmxxx   ")
    before = (people := lab.folder / "people.csv").read_text()
    with monkeypatch.context() as patch:  # it stops with every block stored
        patch.delattr("biorig.runner.technology.matcher_job.ScoreCounter")
        assert (await lab.run()).state == "paused"
    people.write_text(before.replace("p6,f", "p6,m"))
    assert "grouping of the corpus's people has changed" in (await lab.run()).state_reason
    people.write_text(before)
    await lab.run()
    assert list(shown(lab)["sex", "fte"]) == ["f", "m", "all others"]
    assert stored(lab).groups["sex"].of_people.names == ["", "f", "m", "all others"]


async def test_nobody_changes_group_between_two_tests_of_a_corpus(technology, lab):
    rows = (f"p{a},p{b},{score}" for _, a, b, score in MISSED)
    (lab.folder / "scores.csv").write_text("\n".join(["probe,reference,score", *rows]))
    table = "\n".join(["id,sex", *(f"p{n},{each['sex']}" for n, each in enumerate(PEOPLE))])
    (lab.folder / "people.csv").write_text(table)
    tests = [
        {"id": id_, "corpus": "c", "min_subjects": 2, "criteria": [each_sex("fnmr", at_most)]}
        for id_, at_most in (("first", 0.5), ("second", 0.1))
    ]
    vendor = {"scores": "scores.csv", "people": "people.csv", "threshold": 50}
    technology(corpus=vendor, profile=SEX | {"technology_test": tests[:1]})
    assert (await lab.run()).tests[0].verdict == "PASS"
    technology(corpus=vendor, profile=SEX | {"technology_test": tests})
    await lab.amend()
    (lab.folder / "people.csv").write_text(table.replace("p2,f", "p2,m"))
    assert "grouping of the corpus's people has changed" in (await lab.run()).state_reason


async def test_without_a_threshold_groups_are_at_that_of_the_first_fmr(technology, lab):
    rows = (f"p{a},p{b},{score + a / 100}" for _, a, b, score in MISSED)
    (lab.folder / "scores.csv").write_text("\n".join(["probe,reference,score", *rows]))
    people = (f"p{n},{each['sex']}" for n, each in enumerate(PEOPLE))
    (lab.folder / "people.csv").write_text("\n".join(["id,sex", *people]))
    criterion = {"metric": "fnmr", "at_fmr": 0.05, "at_most": 0.5}
    status = await technology(
        criterion, corpus={"scores": "scores.csv", "people": "people.csv"}
    ).run()
    overall, first = status.tests[0].rates[0], status.tests[0].technology.groups[0]
    assert (first.name, first.count) == ("FNMR at FMR 5% for sex f", 8)
    assert first.threshold == overall.threshold


@pytest.mark.parametrize(
    ("keys", "refusal"),
    [
        ({"sex": "fmfmfm xfmfm"}, r"2 people are in none .*'x' \(1\)"),
        ({"test": {"groups": ["sight"]}}, "groups by sight, which is stated for nobody"),
    ],
)
def test_nobody_is_left_out_of_the_groups_unsaid(technology, lab, keys, refusal):
    corpus(technology, lab, each_sex("fnmr", 0.05), profile=SEX, **keys)
    with pytest.raises(BadInput, match=refusal):
        check(lab.file)


async def test_kept_samples_have_no_groups_that_erasure_cannot_reach(lab):
    bench = {"adapter": "camera", "settle_s": 0, "matcher": {"kind": "simulated"}}
    bench["simulator"] = {"fta": 0, "fnmr": 0, "fmr": 0}
    cross = {"id": "x", "samples_of": "mated", "min_subjects": 3, "criteria": [each_sex("fmr", 0)]}
    cross["groups"] = ["site"]
    rows = (f"S{n},{'fm'[n % 2]},{'Inuit' if n < 6 else 'Sami'}" for n in range(12))
    profile = {"keep_samples": True, "technology_test": [cross]} | SEX
    crew = "\n".join(["id,sex,ethnicity", *rows])
    lab.write(mated(min_subjects=12, min_trials=1), bench=bench, profile=profile, crew=crew)
    assert "groups by site, which the crew table states" in " ".join(check(lab.file).cautions)
    assert (await lab.run()).tests[1].verdict == "PASS"
    assert shown(lab, 1)["ethnicity", "fmr"] == {"Inuit": (0, 30), "Sami": (0, 30)}
    assert shown(lab, 1)["ethnicity", "fte"] == {"Inuit": (0, 6), "Sami": (0, 6)}
    with lab.loaded() as loaded:
        stored = b"".join(row.body for row in loaded.journal.store.rows(blocks.select()))
    assert b"Inuit" not in stored + str(lab.events()).encode()

    await lab.with_file.erase("S0", EVALUATOR)
    assert lab.status().tests[1].verdict == "PASS"
    assert shown(lab, 1)["ethnicity", "fmr"] == {"all others": (0, 30), "Sami": (0, 30)}
    assert lab.evaluation.verify().sound


def test_the_reason_names_the_worst_group():
    rows = with_score(MISSED, 10, (1, 1), (3, 3), (5, 5))
    assert "for sex m is 20%" in judged(by_sex(rows, each_sex("fnmr", 0.1))).rule.reason


def test_a_search_that_skips_references_earns_no_pass():
    rows = with_score(crossed(), 90, (9, 2), (8, 3))
    criterion = {"metric": "fpir", "at_most": 0.05}
    whole, half = count(rows, criterion), count([r for r in rows if r[1] <= r[2]], criterion)
    assert (verdicts(whole), whole.counted.searched.fewest_met) == (("FAIL", "FAIL"), None)
    assert (verdicts(half), half.counted.searched.fewest_met) == (("PASS", "FAIL"), 1)


async def test_a_vendor_cannot_move_people_out_of_their_group(technology, lab):
    sex = ["m" if n in (0, 2) else each["sex"] for n, each in enumerate(PEOPLE)]
    rows = (f"p{a},p{b},{score},{sex[a]},{sex[b]}" for _, a, b, score in MISSED)
    header = "probe,reference,score,probe_sex,reference_sex"
    (lab.folder / "scores.csv").write_text("\n".join([header, *rows]))
    people = (f"p{n},{each['sex']}" for n, each in enumerate(PEOPLE))
    (lab.folder / "people.csv").write_text("\n".join(["id,sex", *people]))
    vendor = {"scores": "scores.csv", "people": "people.csv", "threshold": 50}
    status = await technology(each_sex("fnmr", 0.125), corpus=vendor, profile=SEX).run()
    assert "FNMR for sex f is 13.33% (8 of 60)" in status.tests[0].rule.reason
    assert "its groups are not used, as people.csv gives them" in str(check(lab.file))


async def test_many_groups_are_all_reported_and_a_large_matrix_is_cut(technology, lab):
    rows = with_score(crossed(105, lambda _: 1), 90, (0, 104))
    lines = (f"p{a},p{b},{score + (a * b) % 7}" for _, a, b, score in rows)
    (lab.folder / "scores.csv").write_text("\n".join(["probe,reference,score", *lines]))
    people = (f"p{n},\x1b{n // 5}" for n in range(105))
    (lab.folder / "people.csv").write_text("\n".join(["id,site", *people]))
    quota = {"quota": [{"column": "sex", "groups": ["not stated"]}]}
    vendor = {"scores": "scores.csv", "people": "people.csv"}
    criterion = each_sex("fnmr", 0.1, at_fmr=0.001)
    await technology(criterion, corpus=vendor, test={"groups": ["site"]}, profile=quota).run()
    assert len(shown(lab)["site", "fmr"]) == 21
    words = words_of(draft(lab))
    assert "FMR at overall FMR 0.1% across site" in words
    assert "The highest 1 of 441 cells" in words
    assert "takes that threshold as given" in words
    assert "\x1b" not in lab.cli("rates", "e").stdout
