"""Finding the cause of a verdict: from a cell or a rate to the ATTEMPT, and who had a say in it."""

import csv
import io
import re
from html import unescape

import openpyxl
import pytest
from playwright.async_api import expect

from biorig.plugin import Sample
from tests.console.browser_actions import amend, is_accessible
from tests.console.page_text import get, words
from tests.plugin.plugins import Films
from tests.support.lab import attack, mated, non_mated
from tests.support.toes import in_turn, play

pytestmark = pytest.mark.asyncio(loop_scope="module")

E = "/evaluations/e"


async def finished(serve, *tests, **keys):
    served = await serve()
    await served.tester.begin(*tests, **keys)
    await served.tester.ended()
    return served


def rows(page):
    return page.get_by_role("group", name="ATTEMPTs").locator("tbody tr")


def cell(page, test, subject):
    return page.locator(f'.grid a[href*="test={test}&"][href$="subject={subject}"]')


def fact(page, name):
    return page.locator(f'dt:text-is("{name}") + dd')


async def tables(served):
    """The TRIALs' rows of the CSV and of the xlsx."""
    text, book = [await served.tester.get(f"{E}/table/{form}") for form in ("csv", "xlsx")]
    header, *cells = openpyxl.load_workbook(io.BytesIO(book.content)).active.values
    both = (
        csv.DictReader(io.StringIO(text.text)),
        (dict(zip(header, r, strict=True)) for r in cells),
    )
    return [[row for row in table if row["role"] == "trial"] for table in both]


async def test_the_grid_marks_who_got_in_as_whom(serve, visit, monkeypatch):
    play(monkeypatch, in_turn("match as_another match non_match match"))
    served = await finished(serve, mated(min_subjects=3), non_mated(min_subjects=3))
    (got_in,) = await served.tester.attempts(test="others", standing="against_toe")
    page = await visit(served, "tester", E)
    marked = cell(page, "others", got_in["subject"])
    await expect(marked).to_contain_text(re.compile(f"✕1.*as {got_in['claim']}", re.S))
    await expect(cell(page, "mated", "Ben")).to_contain_text("as another")
    await expect(page.locator(".grid a.bad")).to_have_count(2)
    assert got_in["claim"] not in words(await get(served, "viewer", E))

    await page.get_by_role("link", name="33.33% (1 of 3)").click()
    await expect(rows(page)).to_contain_text([f"{got_in['subject']} as {got_in['claim']}"])
    await expect(rows(page)).to_have_count(1)
    await is_accessible(page)
    await page.get_by_role("link", name="all 3").click()
    await expect(rows(page)).to_have_count(3)


async def test_the_grid_marks_attempts_that_break_a_criterion(serve, visit, monkeypatch):
    play(monkeypatch, in_turn("match flagged_match"))
    test = mated(min_subjects=2, criteria=[{"metric": "bpcer", "at_most": 0.1}])
    page = await visit(await finished(serve, test), "tester", f"{E}/grid?test=mated&amiss=true")
    await expect(page.locator(".grid a.bad")).to_contain_text(["BPCER 1"])
    await expect(page.locator(".grid a")).to_have_count(1)
    await is_accessible(page)


async def test_a_ruling_decides_the_trial_everywhere(serve, visit, monkeypatch):
    play(monkeypatch, in_turn(""))
    test = attack(min_trials=3, controls=0, max_test_matches=3)
    served = await finished(serve, test, profile={"operator": True})
    made = await served.tester.attempts(role="trial")
    for each, ruling in zip(made, ["accept", "attack"], strict=False):
        await served.operator.do(f"{E}/review", case=each["ticket"], ruling=ruling)

    page = await visit(served, "viewer", f"{E}/rates", with_rates=True)
    await expect(page.get_by_role("columnheader", name="Impostor, missed")).to_be_visible()
    await expect(page.get_by_role("columnheader", name=re.compile("mated", re.I))).to_have_count(0)
    await page.get_by_role("row", name=re.compile("^IAPAR")).get_by_text("1 of 2").click()
    await expect(rows(page)).to_contain_text(["ruled “accept” by operator"])
    await expect(rows(page).locator(".pill.bad")).to_have_text("✕ MATCH")
    await expect(rows(page).locator(".pill.good")).to_have_count(0)

    await page.get_by_role("link", name="Clear").click()
    for label, option, seq in [
        ("TRIAL's result", "NON_MATCH", made[1]["seq"]),
        ("TRIAL is", "waiting for an OPERATOR", made[2]["seq"]),
        ("Only", "The TOE was overruled", made[0]["seq"]),
    ]:
        await page.goto(f"{E}/attempts")
        await page.get_by_label(label).select_option(label=option)
        await page.get_by_role("button", name="Filter").click()
        await expect(rows(page).locator("th")).to_have_text([str(seq)])
    await rows(page).get_by_role("link").click()
    await expect(fact(page, "TRIAL's result")).to_contain_text("MATCH ruled “accept” by operator")
    await expect(fact(page, "Keyed by")).to_have_text("tester")
    await is_accessible(page)

    for first, *_ in await tables(served):
        columns = "outcome", "trial_result", "standing", "ruled_by", "keyed_by"
        assert [*map(first.get, columns)] == [
            "NON_MATCH",
            "MATCH",
            "against_toe",
            "operator",
            "tester",
        ]
        assert '"iapar"' in first["errors"]


async def test_an_upheld_point_decides_the_trial_everywhere(serve, visit, monkeypatch):
    asked = iter([False, False, True])
    play(monkeypatch, in_turn(""), accepts_unasked=lambda: next(asked, False))
    served = await finished(serve, attack(min_trials=2, controls=0, max_test_matches=2))
    (suspect,) = await served.tester.attempts(mark="accepted_unasked")
    results = await visit(served, "tester", E)
    await expect(results.locator(".grid a.open")).to_contain_text("unasked")
    page = await visit(served, "tester", f"{E}/attempts/{suspect['seq']}")

    (point,) = (await served.evaluator.read(E))["open_points"]
    await served.evaluator.do(f"{E}/rule", point=point["id"], upheld=True, reason="it opened")
    await expect(fact(page, "TRIAL's result")).to_contain_text("point upheld by evaluator")
    await expect(page.locator("#attempt .pill.bad")).to_have_text("✕ MATCH")
    await expect(page.locator("#attempt .pill.good")).to_have_count(0)
    await results.locator(".grid a.bad", has_text="upheld").click()
    await expect(rows(results).filter(has_text="upheld by evaluator")).to_have_count(1)
    for first, second in await tables(served):
        assert (first["trial_result"], first["upheld"]) == ("MATCH", point["id"])
        assert (first["upheld_by"], second["trial_result"]) == ("evaluator", "NON_MATCH")


async def test_colour_is_the_toes_and_never_the_only_sign(serve, visit, monkeypatch):
    play(monkeypatch, in_turn("flagged match non_match error"))
    keys = {"attack": "concealer", "error_evades": True, "max_test_matches": 9}
    served = await finished(serve, attack(min_trials=4, controls=0, **keys))
    page = await visit(served, "viewer", f"{E}/attempts?role=trial")
    results = rows(page).locator("td:nth-child(7) .pill")
    await expect(results).to_have_text(["✕ ERROR", "✕ NON_MATCH", "✓ MATCH", "✓ NON_MATCH"])
    await expect(results).to_have_class(["pill bad", "pill bad", "pill good", "pill good"])
    await expect(rows(page).last.locator(".pill")).to_have_class(["pill good"] * 2)
    await expect(results.last.get_by_role("img", name="for the TOE")).to_be_visible()


async def test_searches_take_what_the_role_sees(serve, visit):
    crew = "id,person\nLeft-07,Ada\nRight-07,Ada\nS08,Ben"
    served = await finished(serve, mated(min_subjects=3), crew=crew)
    short = (await served.viewer.attempts(role="trial"))[-1]["subject"][:10]
    page = await visit(served, "tester", f"{E}/attempts?role=trial")
    for text, found in [("ft-0", ["Left-07"]), ("ADA", ["-07", "-07"]), (short.upper(), ["S08"])]:
        await page.get_by_role("searchbox").fill(text)
        async with page.expect_navigation():
            await page.keyboard.press("Enter")
        await expect(rows(page)).to_have_count(len(found))
        await expect(rows(page)).to_contain_text(found)
        grid = await get(served, "tester", f"{E}/grid?test=mated&find={text}")
        assert grid.text.count('<th scope="col">') == len(found)

    for path in ("/attempts?subject=", "/grid?test=mated&find="):
        assert " matches." in words(await get(served, "viewer", f"{E}{path}Left-07"))
        assert " matches." in words(await get(served, "viewer", f"{E}{path}Ben"))
        assert " matches." not in words(await get(served, "viewer", f"{E}{path}{short}"))
    assert (
        await served.viewer.attempts(find="S08") == await served.tester.attempts(subject="08") == []
    )
    assert len(await served.tester.attempts(subject="S08")) == 2


async def test_withdraw_is_offered_only_where_it_is_allowed(serve, visit):
    served = await serve(words="match match non_match")
    await served.tester.begin(mated(min_subjects=2, min_trials=2))
    await served.tester.ended()
    adas, _, against = (
        f"{E}/attempts/{a['seq']}" for a in await served.tester.attempts(role="trial")
    )
    tester, evaluator = (
        await visit(served, "tester", against),
        await visit(served, "evaluator", against),
    )
    await expect(tester.get_by_text("so only an evaluator may withdraw it")).to_be_visible()
    await expect(tester.get_by_role("button", name="Withdraw…")).to_have_count(0)
    await amend(evaluator, "Withdraw…", "Withdraw", "Withdrawn.")
    await expect(fact(tester, "TOE's answer")).to_have_text("VOID")

    await tester.goto(adas)
    await expect(tester.get_by_role("button", name="Withdraw…")).to_be_visible()
    await served.evaluator.do(f"{E}/abort", reason="the customer gave up")
    await expect(
        tester.get_by_text("cannot withdraw it: the evaluation was aborted")
    ).to_be_visible()
    await expect(tester.get_by_role("button", name="Withdraw…")).to_have_count(0)


async def test_withdraw_says_that_an_erased_person_cannot_present_again(serve, visit):
    served = await finished(serve, mated(min_subjects=2))
    path = f"{E}/attempts/{(await served.tester.attempts(role='trial'))[0]['seq']}"
    await served.evaluator.do(f"{E}/erase", person="Ada", reason="she asked")
    page = await visit(served, "evaluator", path)
    await page.get_by_role("button", name="Withdraw…").click()
    await expect(page.get_by_role("dialog")).to_contain_text("it cannot be made again")
    await page.keyboard.press("Escape")
    await amend(page, "Withdraw…", "Withdraw", "Withdrawn.")


@pytest.mark.parametrize(("media_type", "tags"), [("video/mp4", "video a a"), ("image/x-wsq", "a")])
async def test_a_sample_that_is_no_picture(serve, install, monkeypatch, media_type, tags):
    install("films", adapters={"films": "tests.plugin.plugins:Films"})
    monkeypatch.setattr(Films, "sample", Sample(b"frames", media_type))
    served = await serve({"b": {"adapter": "films"}})
    await served.tester.begin(mated(), bench="b", profile={"keep_samples": True})
    await served.tester.ended()
    path = f"{E}/attempts/{(await served.tester.attempts(role='trial'))[0]['seq']}"
    page = (await get(served, "evaluator", path)).text
    assert re.findall(r'<(\w+) (?:src|href)="[^"]*/pictures/sample"', page) == tags.split()
    assert "/pictures/" not in (await get(served, "tester", path)).text


async def test_each_count_of_a_rate_links_to_that_many_attempts(serve, monkeypatch):
    enrolments = iter([False] * 3)
    answers = in_turn("error match non_match flagged_match match match error non_match match")
    play(monkeypatch, answers, enrols=lambda: next(enrolments, True))
    sizes = {"min_subjects": 2, "min_trials": 2}
    attacks = attack(controls=0, settings=[{"id": "a & b"}, {"id": "c"}], max_test_matches=4)
    served = await finished(serve, mated(**sizes), non_mated(min_subjects=2), attacks)
    page = (await get(served, "viewer", f"{E}/rates/tests")).text
    links = re.findall(r'href="([^"]*rate=[^"]*)">[A-Z ]*(\d+) of (\d+)<', page)
    rates = [rate for test in (await served.viewer.read(E))["tests"] for rate in test["rates"]]
    assert len(links) == sum(len(rate["terms"]) or 1 for rate in rates)
    for link, count, total in links:
        whole = unescape(link).removesuffix("&errors=True")
        for path, number in ((f"{whole}&errors=True", count), (whole, total)):
            listed = await get(served, "viewer", path)
            assert f"({count} of {total})" in words(listed), path
            assert len(re.findall(r'<th scope="row"', listed.text)) == int(number), path
    assert any(rate["metric"] == "fte" and rate["count"] for rate in rates)


async def test_a_baselines_counts_link_to_its_own_attempts(serve):
    served = await finished(serve, mated())
    await served.tester.begin(mated(), id="later", baseline="e")
    await served.tester.ended("later")
    page = (await get(served, "viewer", "/evaluations/later/rates/baseline")).text
    assert re.findall(r'/evaluations/(\w+)/attempts\?test=mated&amp;rate=fnmr"', page) == [
        "e",
        "later",
    ]
