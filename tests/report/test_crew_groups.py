"""Criteria that hold for each group of a crew, from the files to the evidence."""

import json

import pytest

from biorig.errors import BadInput, NotAllowed
from tests.report.helpers import draft, issue, run_with, words_of
from tests.support.lab import EVALUATOR, attack, mated, non_mated, open_lab

BY_SEX = {"quota": [{"column": "sex", "groups": ["f", "m"]}]}


def crew(sexes):
    return "\n".join(["id,sex", *(f"S{n},{sex.strip()}" for n, sex in enumerate(sexes))])


def each_sex(metric, at_most, **keys):
    return [{"metric": metric, "at_most": at_most, "each": "sex", **keys}]


def frr(at_most=0.3, subjects=10, **keys):
    return mated(min_subjects=subjects, criteria=each_sex("frr", at_most, **keys))


def rejecting(*subjects):
    return lambda cue: [cue.place.subject not in subjects]


def of_groups(test):
    return {rate.name: (rate.count, rate.total) for rate in test.rates if rate.group}


def cautions(lab):
    return " ".join(open_lab(lab.store).check(lab.file).cautions)


async def test_one_group_fails_the_product_and_no_erasure_mends_that(lab, pages_of):
    lab.write(frr(), crew=crew("fm" * 5), profile=BY_SEX, job={"declared": {"frr": 0.01}})
    status = await run_with(lab, rejecting("S0", "S2"))
    reason = "FRR for sex f is 40% (2 of 5), above the criterion of 30%"
    assert (status.verdict, status.tests[0].rule.reason) == ("FAIL", reason)
    headlines = [each.rate for each in lab.evaluation.rates().headline]
    assert [rate.value for rate in headlines if rate.metric == "frr"] == [0.2]

    erasure = await lab.with_file.erase("S0", EVALUATOR)
    assert any("their group by sex" in line for line in erasure.beyond_reach)
    assert lab.status().tests[0].rule.reason == reason
    await issue(lab)
    assert lab.cli("report", "e", "--issue", "1", "--out", "out").returncode == 0
    verified = lab.cli("verify", "out/evidence.zip", "--json")
    assert (verified.returncode, json.loads(verified.stdout)["verdict"]) == (0, "FAIL")
    files = draft(lab)
    assert reason in words_of(files)
    assert "sex f 5 40% (2 of 5)" in words_of(files)
    assert "FRR for sex f 40%" in pages_of(files["letter.pdf"])[0]


@pytest.mark.parametrize("overall", [["frr"], ["frr", "fnmr"]])
async def test_the_letter_speaks_of_the_worst_group_only_beside_its_rate(lab, pages_of, overall):
    criteria = [{"metric": metric, "at_most": 0.5} for metric in overall] + each_sex("frr", 0.5)
    lab.write(mated(min_subjects=10, criteria=criteria), crew=crew("fm" * 5), profile=BY_SEX)
    await run_with(lab, rejecting("S0"))
    (letter,) = pages_of(draft(lab)["letter.pdf"])
    assert ("for sex f" in letter) == ("worst group" in letter) == (len(overall) == 1)


async def test_the_journal_has_only_the_judged_groups_of_those_who_consent(lab):
    quotas = [{"column": "age", "groups": ["18-30", "31+"]}, *BY_SEX["quota"]]
    table = "id,age,sex,consent\nA,23,f,yes\nB,47,m,{}\nC,,,withdrawn"
    by_age = mated(criteria=each_sex("frr", 0.5, each="AGE"))

    def recorded():
        grouped = (event["groups"] for event in lab.events() if event["event"] == "grouped")
        return [{column: [*own.values()] for column, own in each.items()} for each in grouped]

    await lab.write(by_age, crew=table.format("no"), profile={"quota": quotas}, words="match").run()
    await lab.write(by_age, crew=table.format("yes"), profile={"quota": quotas}).run()
    assert recorded() == [{"age": ["18-30"]}, {"age": ["31+"]}]
    assert "Consent must cover that" in cautions(lab)


async def test_quotas_alone_record_nothing(lab):
    await lab.write(mated(), crew=crew("fm "), profile=BY_SEX, words="match").run()
    assert "grouped" not in {event["event"] for event in lab.events()}


@pytest.mark.parametrize(
    ("table", "refusal"),
    [
        (crew("fm "), "that of crew 'S2' is not stated"),
        (crew("fmx"), "crew 'S2' is none of them; write one of f, m, or list 'other'"),
        ("id,person,sex\nL,A,f\nR,A,m", "the rows of crew 'A' differ in sex"),
    ],
)
async def test_someone_in_no_group_is_refused(lab, table, refusal):
    lab.write(frr(subjects=2), crew=table, profile=BY_SEX)
    with pytest.raises(BadInput, match=refusal):
        cautions(lab)
    with pytest.raises(BadInput, match=refusal):
        await lab.run()


async def test_those_who_do_not_say_can_be_a_group(lab):
    quota = {"quota": [{"column": "sex", "groups": ["f", "not stated"]}]}
    lab.write(frr(), crew=crew("f " * 5), profile=quota)
    status = await run_with(lab, rejecting("S1", "S3"))
    assert status.tests[0].rule.reason.startswith("FRR for sex not stated is 40%")


async def test_a_group_can_be_corrected_only_until_somebody_has_presented(lab):
    await lab.write(frr(), crew=crew("m" * 6 + "f" * 4), profile=BY_SEX).run(present=[])
    lab.write(frr(), crew=crew("m" * 5 + "f" * 5), profile=BY_SEX, words="non_match " * 2)
    with pytest.raises(BadInput, match="crew 'S5' > sex was 'm' and is now 'f'"):
        await lab.run()
    await lab.amend()
    assert of_groups((await lab.run_until(4)).tests[0])["FRR for sex m"] == (2, 2)
    for sexes in ("f" + "m" * 4 + "f" * 5, " " + "m" * 4 + "f" * 5, "m" * 6 + "f" * 4):
        with pytest.raises(BadInput, match="frozen once anyone has presented"):
            await lab.write(frr(), crew=crew(sexes), profile=BY_SEX).amend()


async def test_a_small_group_is_inconclusive_until_it_gets_people_of_its_own(lab):
    lab.write(frr(), crew=crew("m" * 7 + "fff" + "mff"), profile=BY_SEX)
    assert "it will be INCONCLUSIVE, since sex f has 3 people, and a group needs 5" in cautions(lab)
    (test,) = (await run_with(lab, rejecting("S7"))).tests  # 1 of 3 now, and perhaps 1 of 5
    assert (test.verdict, test.rule.name) == ("INCONCLUSIVE", "min_group")
    with pytest.raises(NotAllowed, match="name someone of sex f"):
        await lab.do("top_up", test="mated", subject="S10")
    await lab.do("top_up", test="mated")
    status = await run_with(lab, rejecting())
    assert status.verdict == "PASS"
    assert of_groups(status.tests[0]) == {"FRR for sex f": (1, 5), "FRR for sex m": (0, 7)}


async def test_a_bound_is_over_the_people_of_each_group(lab):
    lab.write(frr(0.25, 13, confidence=0.8), crew=crew("m" * 8 + "f" * 8), profile=BY_SEX)
    assert "cannot be met for sex f: with 5 people and no error, its bound is 32.2%" in cautions(
        lab
    )
    (test,) = (await run_with(lab, rejecting())).tests
    assert test.rule.name == "too_few_for_bound"
    assert test.rule.reason.endswith("it takes 7 people of that group")
    await lab.do("top_up", test="mated")
    status = await run_with(lab, rejecting())
    assert (status.verdict, of_groups(status.tests[0])["FRR for sex f"]) == ("PASS", (0, 7))


async def test_a_group_fails_early_once_nothing_could_mend_it(lab):
    lab.write(frr(0.1), crew=crew("fm" * 5), profile=BY_SEX, words="non_match match " * 5)
    (test,) = (await lab.run_until(6)).tests
    assert test.rule.name == "certain"
    assert test.rule.reason.startswith("FRR for sex f is 100% (2 of 2), and would be")


async def test_a_group_in_trouble_cannot_be_thinned_unseen(lab):
    lab.write(frr(0.2, 12), crew=crew("fm" * 6 + "m"), profile=BY_SEX, words="non_match")
    await lab.run_until(2)
    await lab.do("skip", subjects=["S10"])  # who has no results, so a reserve steps in
    (point,) = (await run_with(lab, rejecting())).open_points
    assert "FRR for sex f is 33.33% (2 of 6)" in point.question
    assert [(each.kind, each.subject) for each in point.doubts] == [("make_up", "S10")]
    assert (await lab.do("rule", point=point.id, upheld=True)).verdict == "FAIL"


@pytest.mark.parametrize(("times", "verdict"), [(1.5, "PASS"), (1.49, "FAIL")])
async def test_a_group_is_held_to_a_multiple_of_the_overall_rate(lab, times, verdict):
    lab.write(frr(1, times_overall=times), crew=crew("fm" * 5), profile=BY_SEX)
    status = await run_with(lab, rejecting("S0", "S2", "S4", "S1"))
    assert status.verdict == verdict
    above = (
        "FRR for sex f is 60% (3 of 5), above the criterion of 1.49 times the overall rate of 40%"
    )
    assert (status.tests[0].rule.reason == above) is (verdict == "FAIL")


async def test_false_matches_are_a_groups_only_if_both_people_are_in_it(lab):
    test = non_mated(min_subjects=10, min_trials=9, criteria=each_sex("fmr", 0.1))
    lab.write(test, crew=crew("fm" * 5), profile=BY_SEX)
    # Anybody passes for S0, who is a woman.
    status = await run_with(lab, lambda cue: [cue.place.claim == "S0"])
    assert of_groups(status.tests[0]) == {"FMR for sex f": (4, 20), "FMR for sex m": (0, 20)}
    (fmr,) = (each for each in lab.evaluation.rates().tests[0].groups if each.metric == "fmr")
    assert {(c.reference, c.probe): (c.rate.count, c.rate.total) for c in fmr.across} == {
        ("f", "f"): (4, 20),
        ("f", "m"): (5, 25),
        ("m", "f"): (0, 25),
        ("m", "m"): (0, 20),
    }
    assert (fmr.gini, fmr.largest_difference, fmr.worst_over_overall) == (1, 0.2, 2)
    assert (fmr.largest_ratio, fmr.undefined) == (None, "a group had no error")
    assert "FMR across sex: references Probes: f Probes: m f 20% 4 of 20 20% 5 of 25" in words_of(
        draft(lab)
    )


async def test_a_group_whose_people_never_claim_each_other_is_no_pass(lab):
    test = non_mated(min_subjects=10, criteria=each_sex("far", 0.1))
    lab.write(test, crew=crew("fm" * 5), profile=BY_SEX)
    assert "sex f has 0 people who claim each other" in cautions(lab)
    status = await run_with(lab, [[False]])
    assert (status.verdict, status.tests[0].rule.name) == ("INCONCLUSIVE", "min_group")


async def test_no_cell_of_the_matrix_shows_one_pair(lab):
    lab.write(non_mated(min_subjects=12), crew=crew("f" * 6 + "m" * 6))
    await run_with(lab, [[True]])
    (fmr,) = (each for each in lab.evaluation.rates().tests[0].groups if each.metric == "fmr")
    assert [group.rate.total for group in fmr.groups] == [5, 5]
    assert not fmr.across


async def test_attacks_are_judged_for_each_group_and_species(lab):
    keys = {"settings": [{"id": "wax"}, {"id": "glue"}], "max_test_matches": None, "controls": 0}
    test = attack(min_subjects=10, criteria=each_sex("iapar", 0.3), **keys)
    lab.write(test, crew=crew("fm" * 5), profile=BY_SEX)
    weak = {("glue", "S1"), ("glue", "S3")}
    status = await run_with(lab, lambda cue: [(cue.place.setting, cue.place.subject) in weak])
    assert status.tests[0].rule.reason.startswith("IAPAR for sex m in SETTING glue is 40%")
    assert lab.evaluation.rates().tests[0].worst_species[0].value == 0.2


async def test_an_imported_table_is_judged_by_the_crew_tables_groups(lab):
    rows = (f"S{n},{'NON_MATCH' if n in (0, 2) else 'MATCH'}" for n in range(10))
    (table := lab.folder / "table.csv").write_text("\n".join(["subject,outcome", *rows]))
    lab.write(frr(), crew=crew("fm" * 5), profile=BY_SEX)
    with_crew = lab.file.read_text()
    lab.file.write_text(with_crew.replace('crew = "crew.csv"', ""))
    with pytest.raises(BadInput, match="sex is judged by group"):
        await open_lab(lab.store).import_table(lab.file, table)
    lab.file.write_text(with_crew)
    status = await open_lab(lab.store).import_table(lab.file, table)
    assert status.tests[0].rule.reason.startswith("FRR for sex f is 40% (2 of 5)")


def test_a_plan_withholds_its_chance(lab):
    lab.write(frr(subjects=8), mated(id="plain"), crew=crew("fm" * 4), profile=BY_SEX)
    found = open_lab(lab.store).plan(lab.folder / "profile.toml")
    assert (found.attempts, found.pass_chance) == (9, None)
    assert [test.chance for test in found.tests] == [None, 1]
    assert "the smallest group by sex has 4 people" in " ".join(found.cautions)
    assert "Chance of a PASS: not known" in lab.cli("plan", "evaluation.toml").stdout


async def test_people_whom_one_group_lacks_do_not_even_another_out_unseen(lab):
    criteria = [*each_sex("frr", 1, times_overall=1.45), *each_sex("fta", 1, each="age")]
    ages = ["young"] * 8 + ["old"] * 4
    rows = (f"S{n},{sex},{age}" for n, (sex, age) in enumerate(zip("fm" * 6, ages, strict=True)))
    quotas = [*BY_SEX["quota"], {"column": "age", "groups": ["young", "old"]}]
    table = "\n".join(["id,sex,age", *rows, "S12,f,old"])
    lab.write(mated(min_subjects=12, criteria=criteria), crew=table, profile={"quota": quotas})
    await run_with(lab, rejecting("S0", "S2", "S4", "S1"))
    await lab.do("top_up", test="mated")
    (point,) = (await run_with(lab, rejecting())).open_points
    assert "FRR for sex f is 50% (3 of 6), above the criterion of 1.45 times" in point.question


async def test_a_baseline_is_compared_group_by_group(lab):
    await run_with(lab.write(frr(), crew=crew("fm" * 5), profile=BY_SEX), rejecting())
    lab.write(frr(), crew=crew("fm" * 5), profile=BY_SEX, id="later", baseline="e")
    await run_with(lab, rejecting("S0", "S2"))
    assert "FRR for sex f 0% 0 of 5 40% 2 of 5 +40" in words_of(draft(lab, "later"))


async def test_the_reason_names_the_worst_group(lab):
    lab.write(frr(), crew=crew("fm" * 5), profile=BY_SEX)
    status = await run_with(lab, rejecting("S0", "S2", "S1", "S3", "S5"))
    assert status.tests[0].rule.reason.startswith("FRR for sex m is 60%")
