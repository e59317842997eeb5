"""The job and the TOE's other evaluations, on a server."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from biorig.server.benches.config import Config
from tests.api.served import documents, write_config
from tests.console.browser_actions import create, is_accessible
from tests.console.page_text import get, words
from tests.support.lab import mated

pytestmark = pytest.mark.asyncio(loop_scope="module")

E = "/evaluations/e"


async def test_a_job_is_given_and_corrected_and_a_pass_needs_a_confirmation(serve, visit, lab):
    (lab.folder / "lab.toml").write_text('name = "A lab"\ncustomer = "Everybody"')
    served = await serve(lab_file="lab.toml")
    await served.tester.do("/evaluations", **documents(id="theirs", job={"customer": "<b>Zeta"}))

    page = await visit(served, "tester", "/new")
    await page.get_by_text("sections of your own").click()
    fields = {"id": "e", "toe.name": "Lock", "crew.text": "id\nAda", "job.customer": "Acne"}
    fields |= {"job.declared.far": "0.07", "job.section.0.text": "A tender."}
    await create(page, documents(mated())["profile"]["text"], fields)
    await expect(title := page.get_by_label("Title of section 1")).to_be_focused()
    await title.fill("Purpose")
    await page.get_by_role("button", name="Create").click()
    await page.wait_for_url(f"**{E}")
    await served.tester.do(f"{E}/start")
    assert (await served.tester.ended())["verdict"] == "PASS"

    page = await visit(served, "evaluator", f"{E}/report")
    await expect(page.locator("#others")).to_contain_text(re.compile("<b>Zeta.*Not listed", re.S))
    await page.get_by_role("button", name="Change the job…").click()
    await (dialog := page.locator("dialog[open]")).locator("[name='job.customer']").fill("Acme")
    await dialog.locator("[name=reason]").fill("a slip")
    await is_accessible(page)
    await dialog.get_by_role("button", name="Record").click()
    await expect(page.locator("#done")).to_contain_text("The job is recorded")
    job = await served.viewer.read(f"{E}/job")
    assert (job["declared"], job["section"][0]["title"]) == ({"far": 0.0007}, "Purpose")
    changed = (await served.tester.read(f"{E}/log"))[-1]["what"]
    assert changed.endswith("details: customer was 'Acne' and is now 'Acme'")

    assert "'theirs' (" in await served.evaluator.refusal(f"{E}/issues", 409, reason="read")
    await page.get_by_role("button", name="Authorise…").click()
    await dialog.locator("[name=reason]").fill("I have read it")
    await dialog.get_by_label("I confirm that it is another customer's").check()
    await is_accessible(page)
    await dialog.get_by_role("button", name="Authorise").click()
    await expect(page.locator("#done")).to_contain_text("is issued")
    assert "confirmed as another customer's: 'theirs'" in words(
        await get(served, "evaluator", f"{E}/changes")
    )
    for path in ("/log", "/issues/1/report.json", "/issues/1/report.html"):
        assert not re.search("Acne|Zeta|Everybody", (await served.viewer.get(E + path)).text)
    assert not re.search("Acne|Zeta", words(await get(served, "viewer", f"{E}/report")))


async def test_a_server_never_takes_a_job_from_the_labs_file_and_takes_one_in_a_sitting(serve, lab):
    (lab.folder / "lab.toml").write_text('name = "A lab"\ncustomer = "Zeta"\ndeclared.frr = 0.5')
    (caution,) = Config(write_config(lab, lab_file="lab.toml")).cautions()
    assert "a server does not use customer, declared" in caution
    served = await serve(lab_file="lab.toml")
    await served.tester.begin(bench="manual")
    await served.tester.prompt()
    draft = await served.viewer.read(f"{E}/report/report.json")
    assert (draft["job"]["customer"], draft["job"]["declared"]) == ("", {})
    assert draft["lab"]["customer"] == ""

    refused = await served.evaluator.put(f"{E}/job", json={"job": {"order": []}, "reason": "x"})
    assert (refused.status_code, refused.json()["field"]) == (422, "job > order")
    body = {"job": {"customer": "Acme"}, "reason": "it was left out"}
    changing = asyncio.create_task(served.evaluator.put(f"{E}/job", json=body))
    await served.tester.sitting(lambda seen: changing.done() or seen["waiting"])
    await served.tester.key("enrolled")
    assert (await changing).json() == ["job > customer was not set and is now 'Acme'"]
    assert (await served.viewer.read(f"{E}/job"))["customer"] == "Acme"
