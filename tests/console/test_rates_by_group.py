"""The console's pages of an evaluation that judges by group."""

import re

import pytest
from playwright.async_api import expect

from tests.console.browser_actions import is_accessible
from tests.console.page_text import get, words
from tests.support.lab import mated, non_mated
from tests.support.toes import play

pytestmark = pytest.mark.asyncio(loop_scope="module")

E = "/evaluations/e"


async def test_groups_have_their_tables_and_no_list_of_attempts(serve, visit, monkeypatch):
    def answer(cue):
        place = cue.place
        return (
            "match"
            if (place.claim == "S0" if place.claim else place.subject > "S1")
            else "non_match"
        )

    play(monkeypatch, answer)
    fair = [{"metric": "frr", "at_most": 0.3, "each": "sex", "times_overall": 1.25}]
    served = await serve()
    await served.tester.begin(
        mated(min_subjects=10, criteria=fair),
        non_mated(min_subjects=10, min_trials=9),
        crew="\n".join(["id,sex", *(f"S{n},{'<b>f' if n < 5 else 'm'}" for n in range(10))]),
        profile={"quota": [{"column": "sex", "groups": ["<b>f", "m"]}]},
    )
    await served.tester.ended()
    results = await get(served, "viewer", E)
    assert "FRR for sex <b>f: 40% (2 of 5) above 1.25 times the overall rate of 20%" in words(
        results
    )
    assert not re.search(r">[^<]*2 of 5\)?</a>", results.text)

    page = await visit(served, "viewer", f"{E}/rates", with_rates=True)
    await page.set_viewport_size({"width": 360, "height": 800})
    judged = page.get_by_role("row", name=re.compile("^FRR for sex <b>f"))
    await expect(judged).to_contain_text("overall: broken")
    await expect(judged.get_by_role("link")).to_have_count(0)
    await expect(page.get_by_role("group", name="FMR across sex")).to_contain_text("5 of 25")
    await is_accessible(page)
