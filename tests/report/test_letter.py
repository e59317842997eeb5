"""The letter that goes with a report."""

import re
import shutil

import pytest

from biorig import Lab, SetJob
from biorig.lab.reports import issue as issuing
from tests.report.helpers import draft, issue, lab_file, run_with
from tests.support.lab import EVALUATOR, ROOT, attack, mated, open_lab


async def test_it_has_the_lab_the_product_the_dates_the_counts_and_the_result(lab, pages_of):
    bounded = [{"metric": "frr", "at_most": 0.5, "confidence": 0.8, "method": "exact"}]
    profile = {"standards": ["ISO/IEC 19795-1:2021"], "scheme_level": "Grade B"}
    tests = mated(min_subjects=3, criteria=bounded), attack(min_trials=2)
    words, toe = "match " * 4 + "non_match match match", {"name": "Lock", "firmware": "2.4.1"}
    await lab.write(*tests, words=words, toe=toe, profile=profile).run()
    made = await issue(lab, name="Example Lab", customer="Locks Ltd", accreditation="No. 17")
    (page,) = pages_of(lab.evaluation.call(issuing.issued, number=1)["letter.pdf"])
    for words in (
        "Example Lab Locks Ltd",
        f"Report {made.report}",
        "Product Lock Firmware 2.4.1",
        "Standard ISO/IEC 19795-1:2021 Level Grade B",
        f"Tested {made.at:%Y-%m-%d}, with 3 people",
        "Accreditation No. 17",
        "FAIL Test attack is Vulnerable",
        "Not tested: false accepts.",
        "3 transactions 3 people FRR 0% 0 of 3",
        "41.5%",  # 1 - 0.2 ** (1 / 3)
        "IAPAR 50% 1 of 2",
        "controls: 2 of 2 accepted",
        "the evaluator Evaluator, for the laboratory",
    ):
        assert words in page
    assert "SIMULATED" in page.replace(" ", "")


async def test_a_pass_comes_with_all_that_qualifies_it(lab, pages_of):
    await lab.write(mated(max_test_non_matches=1), words="non_match", id="first").run()
    await lab.write(mated(max_test_non_matches=1), words="fault match").run()
    await lab.do("rule", point=lab.status().open_points[0].id, upheld=False)
    (page,) = pages_of(draft(lab)["letter.pdf"])
    for words in "PASS", "accepted 1 open point", "first (FAIL)", "Not authorised":
        assert words in page


@pytest.mark.parametrize("text", ["W" * 200, "a\n" * 99 + "a"], ids=["wide", "tall"])
async def test_it_is_one_page_whatever_the_lab_writes(lab, pages_of, text):
    name = " ".join(text.split())[:195]
    tests = [mated(id=f"{name}{n}", max_test_non_matches=1) for n in range(30)]
    toe = {"name": name} | {f"{name[:50]}{n}": text * 20 for n in range(40)}
    profile = {"name": name, "description": text * 20, "standards": [name] * 10}
    await lab.write(*tests, words="match " * 29 + "non_match", toe=toe, profile=profile).run()
    long = dict.fromkeys(("address", "accreditation", "customer", "place", "reference"), text * 20)
    (page,) = pages_of(draft(lab, name=name, **long)["letter.pdf"])
    assert "22 further tests: 22 PASS" in page
    assert "Not authorised" in page


async def test_it_is_signed_and_outlasts_a_note_that_is_struck_out(lab):
    await lab.write(mated(), words="match").run()
    made = await issue(lab, print_reason=True)
    before = lab.evaluation.call(issuing.issued, number=1)
    await lab.do("strike", seqs=[made.seq])
    lab.evaluation.export_issue(1, out=lab.folder / "out")
    letter, evidence = lab.folder / "out/letter.pdf", lab.folder / "out/evidence.zip"
    assert letter.read_bytes() == before["letter.pdf"]
    assert open_lab(lab.store).verify_bundle(evidence).checked == ["report.json", "letter.pdf"]
    letter.write_bytes(draft(lab)["letter.pdf"])
    assert "letter.pdf is not the file" in open_lab(lab.store).verify_bundle(evidence).problem


def fronts(lab, pages_of, number):
    """Page one of an issue, and its letter."""
    files = lab.evaluation.call(issuing.issued, number=number)
    return [pages_of(files[name])[0] for name in ("report.pdf", "letter.pdf")]


async def test_a_fail_that_is_reissued_as_a_pass_is_told_of_for_good(lab, pages_of):
    await lab.write(attack(controls=0), words="match non_match").run()
    failed = await issue(lab)
    await lab.withdraw()
    await lab.run()
    for point in lab.status().open_points:
        await lab.do("rule", point=point.id, upheld=False)
    passed = await issue(lab)
    await issue(lab)
    for page in fronts(lab, pages_of, 2):
        assert f"This replaces report {failed.report} (FAIL)." in page
        assert "1 decision that went against the TOE was withdrawn." in page
        assert "No bona fide control shows that the TOE worked during TEST attack." in page
    for page in fronts(lab, pages_of, 3):
        assert f"{passed.report} (PASS). Earlier issues include {failed.report} (FAIL)." in page


async def test_a_listed_fail_cannot_be_given_away_unseen(lab, pages_of):
    test, job = mated(max_test_non_matches=1), {"customer": "Acme"}
    await lab.write(test, words="non_match", id="quokka", job=job).run()
    await lab.write(test, words="match", job=job).run()
    await issue(lab)
    await open_lab(lab.store)["quokka"].submit(SetJob({"customer": "Zeta"}), EVALUATOR)
    lab.evaluation.authorise(EVALUATOR, lab_file=lab_file(lab), confirm=["quokka"])
    for page in fronts(lab, pages_of, 2):
        assert "An earlier issue listed 1 evaluation of this TOE that did not pass" in page
        assert not re.search("quokka|Zeta", page)


async def test_a_contradicted_claim_and_a_late_model_are_in_it(lab, pages_of):
    lab.write(mated(min_subjects=3), job={"declared": {"frr": 0.001}})
    await run_with(lab, [[False]], {"model": "Lock A"})
    await lab.do("set_mobile", keys={"model": "Lock B"})
    (page,) = pages_of(draft(lab)["letter.pdf"])
    for words in (
        "contradict the supplier's declared FRR",
        "Model Lock A Model Lock B",
        "model or versions were entered on",
    ):
        assert words in page


def test_an_earlier_bundle_is_not_held_to_a_letter_beside_it(tmp_path):
    shutil.copy(ROOT / "tests/stored_formats/0001/evidence.zip", tmp_path)
    (tmp_path / "letter.pdf").write_bytes(b"the lab's own")
    assert Lab.verify_bundle(tmp_path / "evidence.zip").problem is None
