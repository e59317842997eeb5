"""A lab's sheet is mapped and imported in the browser, and by the API."""

import pytest
import tomli_w
from playwright.async_api import expect

from tests.api.served import documents
from tests.console.browser_actions import file, is_accessible
from tests.console.test_every_page import SCREENSHOTS, look_at
from tests.support.lab import attack, mated

pytestmark = pytest.mark.asyncio(loop_scope="module")

TESTS = mated(min_subjects=2), attack()
SHEET = "Who;Kind;In;<b>Day</b>\nAda;own;1;03/04/2026\nBen;own;1;03/04/2026\nAda;cast;0;03/04/2026"


async def test_headers_and_words_are_mapped_and_each_page_is_marked(serve, visit):
    page = await visit(await serve(), "tester", "/import")
    await page.get_by_label("Evaluation id").fill("e")
    await page.locator('[name="toe.name"]').fill("Lock")
    profile = tomli_w.dumps({"name": "P", "modality": "finger", "test": TESTS})
    await page.get_by_label("TOML file").set_input_files(file(profile))
    await page.get_by_label("Level of assurance").select_option("basic")
    await page.get_by_label("Crew table").set_input_files(file("id\nAda\nBen"))
    await page.get_by_role("button", name="Make a blank sheet").click()
    async with page.expect_download() as download:
        await page.get_by_role("link", name="Download").click()
    assert "mated,k,Ben,,trial,1,1," in (await (await download.value).path()).read_text()
    await page.get_by_label("Table of ATTEMPTs").set_input_files(file(SHEET))

    async def read(said, **choices):
        for label, choice in choices.items():
            await page.get_by_label(label).select_option(choice)
        await page.get_by_role("button", name="Read the table").click()
        await expect(page.locator(".answer")).to_contain_text(said)

    await read("no column is known to give the subject")
    columns = {"Who": "subject", "Kind": "test", "In": "outcome", "<b>Day</b>": "started_at"}
    await read("either of two days", **{f"“{k}” gives": v for k, v in columns.items()})
    await read(
        "as attack_outcome", **{"“own”": "mated", "“cast”": "attack", "Order of its": "day-first"}
    )
    await expect(page.get_by_role("button", name="Import")).to_have_count(0)
    await look_at(page, "import-refused")
    await read("the controls around 1 block", **{"“1”": "MATCH", "“0”": "NON_MATCH"})
    await look_at(page, "import-ready")
    await page.get_by_role("button", name="Import 3 rows").click()

    await expect(page.locator(".summary")).to_contain_text("Attacks without controls")
    for path in (
        "/attempts",
        "/attempts/2",
        "/rates",
        "/crew",
        "/points",
        "/changes",
        "/report",
        "",
    ):
        assert (await page.goto(f"/evaluations/e{path}")).ok
        await expect(page.locator(".band.open")).to_contain_text("IMPORTED")
        if SCREENSHOTS:
            await look_at(page, f"imported{path.replace('/', '-')}")
    await expect(page.locator("main")).to_contain_text("outcome from “In”")
    await is_accessible(page)
    await page.goto("/")
    await expect(page.get_by_role("row", name="Lock")).to_contain_text("IMPORTED")


async def test_the_api_stores_all_or_nothing_and_takes_rulings_but_no_sitting(serve):
    served = await serve()
    body = documents(*TESTS)
    del body["crew"], body["bench"]
    table = "subject,test,result\nAda,mated,accept\nBen,mated,accept\nAda,attack,"

    said = await served.tester.refusal("/imports", 422, **body, table={"text": table + "PASS"})
    assert "row 4: what is 'PASS'" in str(said)
    assert await served.tester.read("/evaluations") == []
    await served.operator.refusal("/imports", 403, **body, table={"text": table + "reject"})
    status = await served.tester.do("/imports", **body, table={"text": table + "reject"})
    assert (status["verdict"], status["imported_by"]["on_trust"]) == ("INCONCLUSIVE", False)

    assert "cannot run" in str(await served.tester.refusal("/evaluations/e/start", 409))
    point = status["open_points"][0]["id"]
    await served.evaluator.do("/evaluations/e/rule", point=point, upheld=False, reason="seen")
    await served.evaluator.do("/evaluations/e/erase", person="Ben", reason="he asked")
    assert (await served.tester.read("/evaluations/e"))["verdict"] == "PASS"
