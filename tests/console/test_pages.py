"""What each page says, and to whom. No browser is needed."""

import re
from urllib.parse import quote

import pytest

from biorig.store.tokens import Access
from tests.api.served import documents
from tests.console.page_text import ROUTES, get, paths, words
from tests.support.lab import attack, mated

pytestmark = pytest.mark.asyncio(loop_scope="module")

E = "/evaluations/e"
MARKUP = "<u x='\"&"


def who_may(path):
    evaluators = {"evaluator", "admin"}
    if path in ("/", "/sign-in", "/switch"):
        return set(Access)
    if path in ("/tokens", "/welcome", "/sign-out"):
        return {"admin"}
    if path == "/profile-editor":
        return evaluators
    if path.startswith("/review"):
        return evaluators | {"operator"}
    if "/points/" in path or path.endswith(("/erase", "/erasures", "/strike", "/report/pictures")):
        return evaluators
    if re.search("/new|/bench|/crew|/plan|/quote|/import|/artefacts", path):
        return evaluators | {"tester"}
    return evaluators | {"tester", "viewer"}


async def test_every_route_refuses_whom_it_should_before_it_looks_for_anything(serve):
    served = await serve()
    for method, path in ROUTES:
        url, let_in = served.url + path.format(id="none", seq=1, key="none"), set()
        for role in Access:
            status = (await getattr(served, role).request(method, url)).status_code
            assert status < 500
            let_in |= set() if status == 403 else {role}
        assert let_in == who_may(path), path
        if path != "/sign-in":
            anonymous = await served.client().request(method, url)
            assert anonymous.headers["location"].startswith("/sign-in?next=%2F"), path


async def test_users_text_stays_text_and_a_simulation_is_marked_on_every_page(serve):
    served, id_ = await serve(), f"a/{MARKUP}"
    at, settings = quote(id_, safe=""), [{"id": MARKUP, "instructions": MARKUP}]
    await served.tester.do(
        "/evaluations",
        **documents(
            mated(id=MARKUP, settings=settings),
            attack(settings=settings),
            id=id_,
            crew="id\n<u>Ada</u>",
            toe={"name": MARKUP},
            profile={"name": MARKUP, "operator": True},
        ),
    )
    await served.tester.do(f"/evaluations/{at}/start")
    await served.tester.ended(at)
    await served.admin.do("/tokens", name=MARKUP, role="viewer")
    seq = (await served.tester.attempts(at, role="trial"))[-1]["seq"]
    await served.admin.do(f"/evaluations/{at}/attempts/{seq}/withdraw", reason=MARKUP)

    for path in await paths(served, at, MARKUP):
        page = await get(served, "admin", path)
        is_html = page.headers["content-type"] != "application/json"
        assert not (is_html and re.search("<u[ >]", page.text)), path
        if is_html and id_ in words(page):
            assert "SIMULATED" in words(page), path
        if "data-verdict" in page.text:
            assert "Not tested: false accepts" in words(page), path
        assert "Ada" not in (await get(served, "viewer", path)).text, path
    assert f"{id_} SIMULATED {MARKUP} {MARKUP}" in words(await get(served, "viewer", "/"))


async def test_a_technology_test_is_shown_and_a_vendors_scores_are_marked(serve, lab):
    rows = (f"p{a},p{b},{99 if a == b else 1}" for a in range(4) for b in range(4))
    (lab.folder / "v.csv").write_text("\n".join(["reference,probe,score", *rows]))
    corpus = {"c": {"scores": "v.csv", "threshold": 5}}
    served = await serve({"b": {"adapter": "none"}}, corpus=corpus)
    criteria = [{"metric": "fmr", "at_most": 0.1}]
    test = {"id": "t", "corpus": "c", "min_subjects": 2, "criteria": criteria}
    given = documents(bench="b", crew=None, profile={"test": [], "technology_test": [test]})
    await served.tester.do("/evaluations", **given)
    assert "It has not begun" in words(await get(served, "tester", E))
    await served.tester.do(f"{E}/start")
    await served.tester.ended()
    page = words(await get(served, "viewer", E))
    assert "The vendor supplied the scores of: t." in page
    assert "Its scores were supplied by the vendor" in page
    assert "Samples" not in page
    assert "Mated scores 4 Non-mated scores 12" in page
    assert "FMR: 0% (0 of 12) at most 10%" in page
    for tab in "attempts", "crew", "changes", "bench", "report":
        assert (await get(served, "evaluator", f"{E}/{tab}")).is_success
