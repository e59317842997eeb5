"""New evaluation shows what a corpus on the server holds, and none of the server's paths."""

import pytest
from playwright.async_api import expect

from tests.api.served import documents
from tests.console.browser_actions import file, is_accessible

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_a_corpus_is_shown_or_refused(serve, visit, lab):
    (folder := lab.folder / "prints").mkdir()
    for name in ("<u>a_1.bin", "<u>a_2.bin", "b_1.bin", "b_2.bin", "Thumbs.db"):
        (folder / name).write_text(name[:2])
    bench = {"adapter": "none", "matcher": {"kind": "simulated"}}
    served = await serve({"b": bench}, corpus={"c": {"images": "prints"}})
    criteria = [{"metric": "fnmr", "at_most": 0.1}]
    test = {"id": "t", "corpus": "c", "min_subjects": 3, "criteria": criteria}
    given = documents(bench="b", crew=None, profile={"test": [], "technology_test": [test]})
    (found,) = (await served.tester.do("/plans", **given))["corpora"]
    assert (found["images"], found["formats"], found["left_aside"]) == (4, {".bin": 4}, 1)

    page = await visit(served, "tester", "/new")
    await page.get_by_label("Evaluation id").fill("e")
    await page.locator('[name="toe.name"]').fill("Matcher")
    await page.locator("[name=level]").select_option("basic")
    await page.locator("[name=bench]").select_option("b")
    await page.get_by_label("TOML file").set_input_files(file(given["profile"]["text"]))
    await page.get_by_role("button", name="Check").click()
    for words in ("4 files (4 .bin)", "2 mated and 2 non", "<u>a_2.bin = <u>a_1", "cannot pass"):
        await expect(page.locator(".answer.card")).to_contain_text(words)
    await is_accessible(page)

    (folder / "b_2.bin").write_text("")
    await page.get_by_role("button", name="Create").click()
    await expect(page.get_by_role("alert")).to_contain_text("b_2.bin is empty")
    assert str(lab.folder) not in await page.content()
    assert await served.tester.read("/evaluations") == []
