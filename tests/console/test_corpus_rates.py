"""Rates shows a corpus's groups and its 1:N searches."""

import pytest
from playwright.async_api import expect

from tests.api.served import documents
from tests.console.browser_actions import is_accessible

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_groups_and_searches_are_shown(serve, visit, lab):
    pairs = [(a, b) for a in range(40) for b in range(40)]
    rows = (f"1,p{a},p{b},{80 + a if a == b else (7 * a + b * b) % 91}" for a, b in pairs)
    (lab.folder / "v.csv").write_text("\n".join(["search,reference,probe,score", *rows]))
    people = (f"p{n},{'<u>Oslo' if n < 20 else 'Rome'}" for n in range(40))
    (lab.folder / "people.csv").write_text("\n".join(["id,site", *people]))
    corpus = {"c": {"scores": "v.csv", "people": "people.csv", "threshold": 85}}
    served = await serve({"b": {"adapter": "none"}}, corpus=corpus)
    test = {"id": "t", "corpus": "c", "min_subjects": 2, "groups": ["site"]}
    test["criteria"] = [{"metric": "fnir", "at_most": 0.5}]
    given = documents(bench="b", crew=None, profile={"test": [], "technology_test": [test]})
    await served.tester.do("/evaluations", **given)
    await served.tester.do("/evaluations/e/start")
    await served.tester.ended()

    page = await visit(served, "viewer", "/evaluations/e/rates")
    for words in ("<u>Oslo", "25% (5 of 20)", "FMR across site", "Gallery: 40", "FPIR at most"):
        await expect(page.locator("main")).to_contain_text(words, timeout=30_000)
    for plot in ("CMC of TEST t", "FNIR against FPIR of TEST t"):
        await expect(page.get_by_alt_text(plot)).to_be_visible(timeout=30_000)
    await is_accessible(page)
    await page.set_viewport_size({"width": 360, "height": 800})
    assert await page.evaluate("document.documentElement.scrollWidth") <= 360
