"""A report speaks as the lab, under the standards that its profile names."""

import re
import tomllib
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biorig.errors import BadInput
from biorig.lab.reports import issue as issuing
from biorig.lab.setup.templates import file_of, profiles
from biorig.method.profile.fields import CONSTANTS
from biorig.method.profile.profile import Profile
from biorig.report import standards, terms
from biorig.report.data.scheme import scheme_of
from tests.report.helpers import draft, issue, model_of, words_of
from tests.support.lab import EVALUATOR, attack, mated, non_mated

FIDO = {"standards": ["FIDO Biometrics Requirements 5.0", "ISO/IEC 30107-3"]}
OF_CEN = r"\b(TRIAL|ATTEMPT|SUBJECT|SETTING|TEST|MATCH|ERROR|VOID|M..\_\w+|Phase|clause)s?\b|18212"


def bundled(name):
    return tomllib.loads(file_of(name).read_text("utf-8"))


@pytest.mark.parametrize(
    ("standard", "title", "words"),
    [
        ("FIDO Biometrics Requirements 5.0", "Biometric component test", "The TOE and the bench"),
        ("Android CDD 7.3.10", "Biometric unlock test", "The device and the bench"),
        ("ISO/IEC 30107-3:2023", "Presentation attack detection test", "The product and the bench"),
        ("Scheme 7 of the railways", "Biometric test report", "The product and the bench"),
    ],
)
async def test_no_word_of_another_standard_is_left(lab, standard, title, words):
    tests = (
        mated(min_subjects=2, max_test_non_matches=1, max_subject_errors=1, max_test_errors=2),
        non_mated(min_subjects=2),
        attack(max_test_matches=None, max_setting_matches=1),
    )
    outcomes = "fault error error error non_match non_match non_match match match match"
    await lab.write(*tests, words=outcomes, profile={"standards": [standard]}).run()
    page = words_of(draft(lab))
    assert re.findall(OF_CEN, page) == []
    assert all(each in page for each in (standard, title, words, "Vulnerable"))
    assert "with k, 1 attack succeeded, which reaches the limit of 1" in page.lower()
    assert page.count("The laboratory's procedure") == 1
    assert "biorig's" not in page


async def test_a_profile_that_names_none_is_reported_under_the_cens(lab):
    await lab.write(mated(max_test_non_matches=1), attack(), words="non_match match " * 2).run()
    page = words_of(draft(lab))
    for words in (
        "Evaluation technical report Lock CEN/TS 18212-3:2026 · Basic assurance",
        "MAX_TEST_NON_MATCHES = 1 is reached, with 1 TRIAL against the TOE (clause 4.2.2)",
        "A limit is reached when the count equals it. CEN/TS 18212-3 clause 4.2",
    ):
        assert words in page
    assert model_of(draft(lab))["status"]["tests"][1]["verdict"] == "FAIL"


async def test_users_words_are_not_taken_for_terms(lab):
    name, setting = "Secure MATCH on card", {"id": "TRIAL run", "instructions": "An ERROR beeps."}
    lab.write(mated(settings=[setting]), words="match", toe={"name": name}, profile=FIDO)
    await lab.run(by="TEST bench 2")
    page = words_of(draft(lab, section=[{"title": "Aim", "text": "One.\n\nA TOE (clause 9)."}]))
    assert page.count(name) >= 3
    assert all(each in page for each in (*setting.values(), "TEST bench 2", "A TOE (clause 9)."))


def test_a_devices_words_and_a_name_that_is_a_term_stay_as_they_are():
    reword = terms.rewording(standards.OTHER.glossaries, False, ["500 SERVER ERROR", "TEST"])
    given_ = "500 SERVER ERROR", "TEST", "In a TEST: 500 SERVER ERROR, an ERROR"
    assert [*map(reword, given_)] == [*given_[:2], "In a test: 500 SERVER ERROR, a non-response"]


@given(st.lists(st.sampled_from([*terms.ISO, *terms.CONSTANTS, "a", "An", "of", "."]), min_size=1))
def test_every_term_goes_and_articles_agree(words):
    reworded = terms.rewording(standards.OTHER.glossaries, False, [])(" ".join(words))
    assert not re.search(OF_CEN, reworded)
    assert not re.search(
        r"\b[Aa] (attempt|accept|operator)|\b[Aa]n (trans|non-resp|void)", reworded
    )


def test_each_constant_has_its_words():
    assert terms.CONSTANTS.keys() >= CONSTANTS


async def test_no_sentence_that_does_not_apply(lab):
    await lab.write(mated(), words="match").run()
    page = words_of(draft(lab))
    absent = "quota", "attack potential", "control", "Vulnerable", "declared rates", "on trust"
    assert [words for words in (*absent, "restored", "corpus", "OPERATOR") if words in page] == []


async def test_a_draft_says_what_is_still_to_record(lab):
    await lab.write(attack(), words="match non_match match", profile=FIDO).run()
    page = words_of(draft(lab, place="Room 2"))
    to_do = re.search("Still to record (.*?) Contents", page)[1].split("; ")
    assert {"the customer", "how each species was made"} <= {*to_do}
    assert "The customer ISO/IEC 17025 not recorded" in page
    assert "The place of testing ISO/IEC 17025 section 2" in page
    number = re.search(r"(\d+) Attacks", page)[1]
    assert f"The result of each species FIDO section {number} " in page


async def test_added_trials_need_their_justification_printed(lab):
    await lab.write(mated(max_attempts=1), words="error match").run()
    await lab.do("top_up", replace(EVALUATOR, reason="a wet finger"), test="mated")
    await lab.run()
    await issue(lab)
    await issue(lab, notes=[lab.evaluation.notes()[0].seq])
    first, second = (words_of(lab.evaluation.call(issuing.issued, number=n)) for n in (1, 2))
    assert "Why TRIALs were added CEN/TS 18212-3 not recorded" in first
    assert "Why TRIALs were added CEN/TS 18212-3 section" in second


async def test_the_controls_are_counted(lab):
    words = "non_match match non_match error match match non_match match"
    await lab.write(attack(min_subjects=2), words=words).run()
    files = draft(lab)
    counts = {"test": "attack", "setting": "k", "attempts": 6, "matches": 4, "interleaved": 0}
    assert model_of(files)["controls"] == [counts]
    assert "Bona fide controls 4 of 6 accepted" in words_of(files).partition("Contents")[0]


@pytest.mark.parametrize(
    ("tester", "attacker", "said"),
    [
        ("The Evaluator", None, "tested, attacked and authorised the report"),
        ("tester 1", "the evaluator", "attacked and authorised the report"),
        ("tester 1", None, None),
    ],
)
async def test_one_person_in_several_parts_is_told_of(lab, pages_of, tester, attacker, said):
    await lab.write(attack(), words="match non_match match").run(by=tester, attacker=attacker)
    await issue(lab)
    files = lab.evaluation.call(issuing.issued, number=1)
    for page in pages_of(files["report.pdf"])[0], pages_of(files["letter.pdf"])[0]:
        assert re.findall(r"One person, the evaluator, ([^.]*)\.", page) == [said] * bool(said)
    assert ("One person, tester 1, tested and attacked." in words_of(files)) == (not said)


@pytest.mark.parametrize("name", [each.id for each in profiles()])
def test_a_bundled_profile_names_a_known_standard_and_meets_its_level(name):
    table = bundled(name)
    scheme = scheme_of(Profile.model_validate(table))
    assert standards.OTHER not in scheme.followed
    assert scheme.asks_less_of == []
    del table["standards"]
    table.pop("scheme_level", None)
    assert scheme_of(Profile.model_validate(table)) == scheme  # as an earlier version froze it


@pytest.mark.parametrize(
    ("test", "change", "less_of"),
    [
        (0, {"criteria": [{"metric": "frr", "at_most": 0.08, "confidence": 0.8}]}, ["frr"]),
        (0, {"criteria": [{"metric": "frr", "at_most": 0.07}]}, ["frr"]),
        (0, {"extended": True}, ["frr"]),
        (1, {"MIN_TRIALS": 9}, ["iapar"]),
        (2, {"MIN_SETTINGS": 7}, ["iapar"]),
        (1, {"settings": [{"id": f"mask {n}"} for n in range(7)], "MIN_TRIALS": 11}, []),
    ],
)
def test_a_looser_profile_does_not_pass_for_its_level(test, change, less_of):
    table = bundled("fido-biolevel-2") | {"name": "Ours", "scheme_level": "FIDO level-2"}
    table["test"][test] |= change
    assert scheme_of(Profile.model_validate(table)).asks_less_of == less_of


async def test_page_one_and_the_letter_say_so(lab, pages_of):
    await lab.write(mated(), words="match", profile=FIDO | {"scheme_level": "BioLevel 1+"}).run()
    files = draft(lab)
    for name in "report.pdf", "letter.pdf":
        assert "This does not show BioLevel 1+" in pages_of(files[name])[0]


async def test_the_standards_are_frozen_and_a_level_needs_one(lab):
    with pytest.raises(BadInput, match="scheme_level needs its standard"):
        await lab.write(mated(), profile={"scheme_level": "2"}).run()
    await lab.write(mated(), words="match").run()
    with pytest.raises(BadInput, match="standards was not set"):
        await lab.write(mated(), profile=FIDO).amend()
