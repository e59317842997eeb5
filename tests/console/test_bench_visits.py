"""The bench screen through a visit: who is here, badges, references, and the last result."""

import asyncio

import pytest
from playwright.async_api import expect

from biorig.server.benches.queue import Benches
from tests.api.served import MANUAL, documents
from tests.console.bench_actions import BENCH, E, at_the_first_trial, outcomes, scan, who_did_what
from tests.console.browser_actions import PHONE, answer, is_accessible, press, prompt
from tests.support.lab import attack, mated, non_mated

pytestmark = pytest.mark.asyncio(loop_scope="module")

DARK = [{"id": "dark", "conditions": [{"name": "lux", "at_most": 10}]}]


async def created(serve, visit, *tests, benches=None, **keys):
    served = await serve(benches)
    await served.tester.do("/evaluations", **documents(*tests, bench="manual", **keys))
    page = await visit(served, "tester", BENCH)
    await expect(page.locator("#idle")).to_be_visible()
    return served, page


async def test_a_scanned_badge_is_no_answer_and_no_shortcut(serve, visit):
    served, page = await at_the_first_trial(serve, visit)
    await answer(page, "m")
    asked = await prompt(page)
    for badge in ("N102", "m7", "NN1", "E", "W1", "K2", "P2", "H9", " 5"):
        await scan(page, badge)
        assert await page.locator("dialog[open]").count() == 0, badge
    await expect(page.locator("#notice")).to_contain_text("badge is no answer")
    await press(page, "w")
    await expect(page.locator("#withdraw")).to_be_visible()
    await scan(page, "1042")
    await expect(page.locator("#withdraw")).to_be_visible()
    await page.keyboard.press("Escape")
    assert await prompt(page) == asked
    await answer(page, "n")
    assert await outcomes(served) == ["MATCH", "NON_MATCH"]
    assert await who_did_what(served) == []


async def test_a_badge_is_no_measurement_and_one_out_of_range_is_told(serve, visit):
    served = await serve()
    await served.tester.begin(mated(settings=DARK), bench="manual")
    await served.tester.key("", "y")
    page = await visit(served, "tester", BENCH)
    asked = await prompt(page)
    for end in ("Enter", "Tab"):
        await page.keyboard.press("3")
        await scan(page, "007", end)
        await expect(page.locator("#measure input")).to_have_value("")
    assert await prompt(page) == asked
    await press(page, "Escape", "h")
    await expect(page.locator("#who")).to_be_visible()
    await page.keyboard.press("Escape")

    await expect(page.locator("#measure input")).to_be_focused()
    await press(page, "5")
    await scan(page, "0")  # a typist whose Enter comes right after the last digit
    await expect(page.locator("#question")).to_contain_text("50 is out of range")
    assert await who_did_what(served) == [("tester", "measured")]


async def test_badges_tick_people_and_a_slow_list_loses_nobody(serve, visit):
    crew = "id,person\nAda left,Ada\nN102,Ben\nN1024,Cai"
    served, page = await created(serve, visit, mated(min_subjects=3), crew=crew)
    await press(page, "h")
    await expect(page.get_by_label("Find a person")).to_be_focused()
    await scan(page, "N10")
    await expect(page.locator("#found")).to_contain_text("Nobody in the crew")
    await scan(page, "n102")
    await page.get_by_label("ATTACKER").fill("Mallory")
    await scan(page, "n102")
    await expect(page.get_by_label("ATTACKER")).to_have_value("Mallory")
    await page.get_by_label("Cai").focus()
    await scan(page, "Ada left")
    await expect(page.locator("#begin")).to_have_text("Start with Ada, Ben")
    await is_accessible(page)
    await press(page, "Enter")
    await expect(page.locator("#present")).to_have_text("With Ada, Ben")
    asked = await prompt(page)

    never = asyncio.Event()
    await page.route("**/bench/people", lambda _: never.wait())
    async with page.expect_response("**/start"):
        await press(page, "h", "Enter")
    await expect(page.locator("dialog[open]")).to_have_count(0)
    assert await prompt(page) == asked
    await press(page, "p")
    await expect(page.locator("#idle")).to_contain_text("Paused")
    await page.reload()
    await expect(page.locator("#idle")).to_be_visible()
    await press(page, "Space", "Enter")
    await prompt(page)
    assert (await served.tester.read(f"{E}/sitting"))["present"] == ["Ada", "Ben"]
    never.set()


async def test_the_attacker_and_practice_outlast_a_take_over_a_pause_and_the_server(serve, visit):
    served, page = await created(serve, visit, attack(controls=0, min_trials=3))
    await expect(page.locator("#attacker")).to_have_text("ATTACKER: tester")
    await press(page, "h")
    await page.get_by_label("ATTACKER").fill("Mallory")
    await page.get_by_label("Practice").fill("1")
    await page.get_by_role("button", name="Start with").click()
    await expect(page.locator("#attacker")).to_have_text("ATTACKER: Mallory")
    await answer(page, "Space", "y", "Space", "m", "Space", "n")

    other = await visit(served, "evaluator", BENCH)
    await expect(other.locator("#question")).to_have_text("This is tester's sitting")
    await press(other, "t", "Enter")
    await answer(other, "Space", "m", "Space", "n")
    await other.close()
    await page.close()

    await (server := served.server).benches.close()
    server.benches = Benches(server.evaluations, server.config, server.hide)
    page = await visit(served, "tester", BENCH)
    await expect(page.locator("#party")).to_have_text(
        "With everybody · practice: 1 ATTACKER: Mallory"
    )
    await press(page, "Space", "Enter")
    await answer(page, "Space", "m", "Space", "n")
    attacks = await served.tester.attempts(role="trial")
    assert [each["attacker"] for each in attacks] == ["Mallory"] * 3
    assert len(await served.tester.attempts(role="practice")) == 3
    assert ("biorig", "paused") in await who_did_what(served)


async def test_the_last_trial_of_a_visit_shows_and_can_be_taken_back(serve, visit):
    served, page = await created(serve, visit, mated(min_subjects=2))
    await served.tester.do(f"{E}/start", present=["Ada"])
    await answer(page, "Space", "y", "Space", "m")
    await expect(page.locator("#idle")).to_contain_text("Paused")
    await page.reload()
    await expect(page.locator("#last.good b")).to_have_text("MATCH")
    await press(page, "w", "3")
    await expect(page.locator("#last b")).to_have_text("Withdrawn")
    await expect(page.locator("#withdraw-tool")).to_be_disabled()
    assert await outcomes(served) == ["VOID"]
    assert await who_did_what(served) == [("biorig", "paused"), ("tester", "withdrawn")]


async def test_w_is_offered_only_to_whoever_may_withdraw(serve, visit):
    served, page = await at_the_first_trial(serve, visit)
    await answer(page, "n")
    await expect(page.locator("#withdraw-tool[title*=evaluator]")).to_be_disabled()
    await press(page, "w")
    await expect(page.locator("#notice")).to_contain_text("only an evaluator may withdraw it")
    other = await visit(served, "evaluator", BENCH)
    await expect(other.locator("#withdraw-tool")).to_be_enabled()


async def test_each_prompt_gives_the_person_and_the_label_and_a_deletion_its_owner(serve, visit):
    served, page = await created(serve, visit, non_mated(min_subjects=2), crew="id\nAda\nBen")
    label = {each["id"]: each["pseudonym"] for each in await served.tester.read(f"{E}/crew")}
    await served.tester.do(f"{E}/start")
    question = page.locator("#question")
    for who in ("Ada", "Ben"):
        await expect(page.locator("#label")).to_have_text(f"The enrolment of {who} is {label[who]}")
        await answer(page, "Space")
        await expect(question).to_contain_text(f"Name {who}'s enrolment {label[who]}")
        await answer(page, "y")
    for who in ("Ben", "Ada"):
        await answer(page, "Space")
        await expect(question).to_contain_text(f"Claim {who}, {label[who]}.")
        await answer(page, "n")
    await expect(question).to_contain_text(f"{label['Ada']} from the TOE. It is Ada's.")
    await expect(page.locator("#cue")).to_be_hidden()

    await prompt(page)
    await press(page, "p")
    await expect(page.locator("#news")).to_contain_text("2 references are still on the TOE")
    await expect(page.get_by_role("button", name="Remove the references")).to_be_visible()
    await expect(page.locator("#skip-tool")).to_be_disabled()


async def test_a_subject_whose_reference_a_manual_toe_has_lost_enrols_again(serve, visit):
    served, page = await at_the_first_trial(serve, visit)
    await answer(page, "f")
    await expect(page.locator("#question")).to_have_text("Ready?")
    await press(page, "h")
    await page.get_by_label("really gone").check()
    await page.get_by_role("button", name="Start with").click()
    await expect(page.locator("#question")).to_contain_text("still hold the enrolment of Ada")
    await answer(page, "n")
    await expect(page.locator("#task")).to_have_text("Ada enrols their own fingerprint")
    await answer(page, "Space", "y", "Space", "m")
    assert len(await served.tester.attempts(role="enrolment")) == 2


async def test_a_bench_that_runs_by_itself_takes_its_conditions_and_keeps_its_attacker(
    serve, visit
):
    served = await serve(words="non_match")
    test = attack(controls=0, min_trials=2, settings=DARK)
    await served.tester.do("/evaluations", **documents(test))
    await served.tester.do(f"{E}/start", attacker="Mallory", present=["Ada"])
    page = await visit(served, "evaluator", BENCH)
    await expect(page.locator("#idle")).to_contain_text("needs lux (must be at most 10); give it.")
    await press(page, "h")
    await page.get_by_label("lux").fill("5")
    await page.get_by_role("button", name="Start with Ada").click()
    await expect(page.locator("#idle")).to_contain_text("outcomes file are used")
    assert [each["attacker"] for each in await served.tester.attempts(role="trial")] == ["Mallory"]


async def test_resume_on_another_page_keeps_the_people_and_the_attacker(serve, visit, lab):
    served = await serve(words="non_match")
    await served.tester.do("/evaluations", **documents(attack(controls=0, min_trials=2)))
    await served.tester.do(f"{E}/start", attacker="Mallory", present=["Ben"])
    await served.tester.ended()
    (lab.folder / "outcomes.txt").write_text("non_match non_match")
    page = await visit(served, "evaluator", E)
    await page.get_by_role("button", name="Resume").click()
    await expect(page.locator("#frame")).to_contain_text("Finished")
    made = await served.tester.attempts(role="trial")
    assert [(each["subject"], each["attacker"]) for each in made] == [("Ben", "Mallory")] * 2


async def test_a_visit_whose_people_have_all_left_does_not_become_everybodys(serve, visit):
    served, page = await created(serve, visit, mated(min_subjects=2, min_trials=2))
    await served.tester.do(f"{E}/start", present=["Ada"])
    await served.tester.key("", "y")
    await served.tester.do(f"{E}/pause")
    await served.tester.do(f"{E}/withdraw-consent", person="Ada", reason="she asked")
    await expect(page.locator("#present")).to_have_text("With nobody")
    await expect(page.get_by_role("button", name="Resume")).to_be_visible()
    await press(page, "Space", "Enter")
    await answer(page, "y")
    await expect(page.locator("#idle")).to_contain_text("people who are not present")
    await press(page, "h")
    await page.get_by_role("button", name="Everybody is here").click()
    await page.get_by_role("button", name="Start with everybody").click()
    await expect(page.locator("#subject")).to_have_text("Ben")


async def test_the_screen_shows_the_attacker_who_is_journalled_though_they_left(serve, visit):
    served, page = await created(serve, visit, attack(controls=0))
    await served.tester.do(f"{E}/start", attacker="Cai")
    await served.evaluator.do(f"{E}/withdraw-consent", person="Cai", reason="he asked")
    await answer(page, "Space", "y")
    await page.reload()
    await expect(page.locator("#attacker")).to_have_text("ATTACKER: Cai")
    await answer(page, "Space", "n")
    assert [each["attacker"] for each in await served.tester.attempts(role="trial")] == ["Cai"]


async def test_w_on_an_enrolment_takes_the_attempt_that_rests_on_it_along(serve, visit):
    served, page = await at_the_first_trial(serve, visit)
    await expect(page.locator("#withdraw-tool")).to_be_enabled()
    await press(page, "w")
    await expect(page.locator("#withdraw")).to_contain_text("becomes VOID too")
    await press(page, "2")
    await expect(page.locator("#question")).to_contain_text("Delete the enrolment")
    assert [each["outcome"] for each in await served.tester.attempts()] == ["VOID", "VOID"]


async def test_a_visitor_without_a_seat_is_told(serve, visit):
    served, page = await created(serve, visit, mated())
    await served.tester.do(f"{E}/start", present=["Ada", "Ben"])
    await expect(page.locator("#news")).to_contain_text("No TEST has a seat for Ben")


async def test_a_concealer_who_is_caught_is_green_and_all_fits_a_phone(serve, visit):
    concealing = attack(
        attack="concealer", error_evades=False, controls=0, min_trials=3, max_test_matches=3
    )
    benches = {"manual": MANUAL | {"flags_attacks": True}}
    served, page = await created(serve, visit, concealing, benches=benches)
    await page.set_viewport_size(PHONE)
    await served.tester.do(f"{E}/start")
    await answer(page, "Space", "y", "Space", "a")
    await expect(page.locator("#last.good")).to_contain_text("NON_MATCH")
    await answer(page, "Space", "n")
    await expect(page.locator("#last.bad")).to_contain_text("not resisted")
    await answer(page, "Space")
    await prompt(page)
    for part in ("#answers", "#last", "#tools"):
        await expect(page.locator(part)).to_be_in_viewport(ratio=1)
    await is_accessible(page)
