"""The Rates page of a TOE that only detects attacks."""

import pytest
from playwright.async_api import expect

from tests.console.browser_actions import is_accessible
from tests.support.lab import attack, mated

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_it_has_each_species_and_the_curves(serve, visit):
    bench = {"adapter": "scripted", "outcomes": "outcomes.txt", "mode": "detects", "threshold": 0.5}
    served = await serve({"b": bench}, words="live=0.9 live=0.7 attack=0.1 error error error")
    live = mated(presentation="bona_fide", criteria=[{"metric": "bpcer", "at_most": 0.1}])
    species = [{"id": "<b>print</b>"}, {"id": "replay"}, {"id": "mask"}]
    keys = {"settings": species, "controls": 0, "criteria": [{"metric": "apcer", "at_most": 0}]}
    await served.tester.begin(live, attack(attack="presentation_attack", **keys), bench="b")
    await served.tester.ended()

    page = await visit(served, "viewer", "/evaluations/e/rates")
    rows = page.get_by_role("group", name="Attack presentations").get_by_role("row")
    await expect(page.get_by_role("img", name="APCER against BPCER")).to_be_visible(timeout=60_000)
    await expect(rows).to_contain_text(["Species", "<b>print</b> the worst", "0%", "no response"])
    await is_accessible(page)
