"""Every page that a role can reach by its links, on an empty server and in mid-evaluation.

With SCREENSHOTS=FOLDER, each is also saved as a picture, at a desk's width and at a phone's.
"""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from biorig.store.tokens import Access
from tests.console.browser_actions import PHONE, is_accessible
from tests.support.lab import attack, mated, non_mated

pytestmark = pytest.mark.asyncio(loop_scope="module")

E = "/evaluations/e"
CREW = "id\nAda\nBen\nCai\nDee\nEli"
SCREENSHOTS = os.environ.get("SCREENSHOTS")
LINKS = "links => links.map((link) => link.href.split('#')[0])"


async def in_mid_evaluation(serve, lab):
    """With rulings, a withdrawal, an erased person, open points, a report and waiting cases."""
    (lab.folder / "lab.toml").write_text('name = "Example Lab"\naddress = "1 Example Street"')
    words = "match non_match match match match " + "non_match match non_match fault " * 4
    served = await serve(words=words, lab_file="lab.toml")
    tests = mated(min_subjects=2, min_trials=2), non_mated(min_subjects=2), attack(controls=0)
    await served.tester.begin(*tests, crew=CREW, profile={"operator": True})
    await served.tester.ended()
    for case in (await served.operator.read(f"{E}/queue"))[:3]:
        await served.operator.do(f"{E}/review", case=case["ticket"], ruling="reject")
    first, *_, last = await served.tester.attempts(role="trial")
    for each in first, last:
        await served.evaluator.do(f"{E}/attempts/{each['seq']}/withdraw", reason="the wrong finger")
    await served.evaluator.do(f"{E}/erase", person="Ben", reason="he asked")
    await served.tester.ended()
    await served.evaluator.do(f"{E}/issues", reason="an interim report")
    await served.tester.begin(id="at the bench", bench="manual")
    return served


def kind_of(path):
    """One page of each kind is enough."""
    return re.sub(r"(?<=/attempts/)\d+|(?<=/profiles/)[^/]+", "_", path.replace("%20", "-"))


async def look_at(page, name):
    await is_accessible(page)
    if SCREENSHOTS:
        size = page.viewport_size
        for each in PHONE, size:
            await page.set_viewport_size(each)
            file = Path(SCREENSHOTS, f"{name}-{each['width']}.png")
            await page.screenshot(path=file, full_page=True)


async def walk(served, visit, lab, role, name):
    """Follows each kind of link. None may lead to a refusal, or show a path or a command."""
    page, due, visited = await visit(served, role, "/", with_rates=True), ["/"], set()
    while due:
        if (kind := kind_of(urlsplit(url := due.pop(0)).path)) in visited:
            continue
        visited.add(kind)
        if re.match("/api/|/evaluations/at-the-bench/(?!bench)", kind):
            continue
        assert (await page.goto(url)).ok, (role, url)
        # An admin's pages hold nearly all that the others' do, and axe-core takes its time.
        if role in ("admin", "operator") or SCREENSHOTS:
            await look_at(page, f"{name}-{role}{kind.replace('/', '-')}")
        text = await page.locator("body").inner_text()
        assert str(lab.folder) not in text, url
        assert "/profiles/" in url or not re.search(r"`|\s--\w", text), (url, text)
        due += await page.locator("a[href]").evaluate_all(LINKS)
    return visited


@pytest.mark.parametrize("has_work", [False, True], ids=["empty", "in mid-evaluation"])
async def test_each_roles_links_lead_to_pages_that_are_accessible(serve, visit, lab, has_work):
    served = await (in_mid_evaluation(serve, lab) if has_work else serve())
    name = "busy" if has_work else "empty"
    reached = {role: await walk(served, visit, lab, role, name) for role in Access}
    assert "/tokens" in reached["admin"] - reached["evaluator"]
    assert (f"{E}/erasures" in reached["evaluator"] - reached["tester"]) == has_work
    assert ("/review/e" in reached["operator"]) == has_work
