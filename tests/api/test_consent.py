"""A server keeps no crew table, and still knows the day from which someone consents."""

from datetime import date

import pytest

from tests.support.lab import mated

CREW = "id,consent\nAda,yes\nBen,2099-06-01\nCai,2099-06-02"


@pytest.mark.parametrize(
    ("later", "presented"),
    [
        (None, {"Ada", "Ben"}),
        ("id,consent\nAda,yes\nBen,no\nCai,2099-06-02", {"Ada"}),
        ("id,consent\nAda,yes\nBen,2099-07-01\nCai,2099-06-01", {"Ada", "Cai"}),
    ],
)
async def test_a_date_becomes_consent_on_its_day(serve, monkeypatch, later, presented):
    tester = (await serve()).tester
    await tester.begin(mated(min_subjects=3), crew=CREW)
    await tester.ended()
    assert {each["subject"] for each in await tester.attempts()} == {"Ada"}
    if later:
        await tester.do("/evaluations/e/amend", crew={"text": later}, reason="they wrote")

    monkeypatch.setattr("biorig.files.formats.records.today", lambda: date(2099, 6, 1))
    crew = await tester.read("/evaluations/e/crew")
    assert {each["id"] for each in crew if each["consent"] == "given"} == presented
    await tester.do("/evaluations/e/start")
    await tester.ended()
    assert {each["subject"] for each in await tester.attempts()} == presented


async def test_whoever_waits_for_a_date_is_shown_with_the_day_that_was_read(serve, lab):
    tester = (await serve()).tester
    await tester.begin(mated(min_subjects=3), crew="id,consent\nAda,yes\nBen,1/2/2099\nCai,no")
    await tester.ended()
    crew = await tester.read("/evaluations/e/crew")
    assert [each["consent_from"] for each in crew] == [None, "2099-02-01", None]
    assert "Ben (its date is read as 2099-02-01), Cai" in lab.cli("outstanding", "e").stdout


async def test_a_group_is_recorded_only_once_consent_has_come(serve, lab, monkeypatch):
    tester = (await serve()).tester
    test = mated(min_subjects=2, criteria=[{"metric": "frr", "at_most": 1, "each": "sex"}])
    by_sex = {"quota": [{"column": "sex", "groups": ["f", "m"]}]}
    await tester.begin(test, crew="id,consent,sex\nAda,yes,f\nBen,2099-06-01,m", profile=by_sex)
    await tester.ended()
    monkeypatch.setattr("biorig.files.formats.records.today", lambda: date(2099, 6, 1))
    await tester.do("/evaluations/e/start")
    await tester.ended()
    grouped = (event["groups"]["sex"] for event in lab.events() if event["event"] == "grouped")
    assert [[*each.values()] for each in grouped] == [["f"], ["m"]]
