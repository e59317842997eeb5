"""What each page says, and to whom. No browser is needed."""

import re
from html import unescape
from urllib.parse import quote

import pytest

from biorig.console.app import ROUTERS
from biorig.store.tokens import Access
from tests.api.served import documents
from tests.support.lab import attack, mated

pytestmark = pytest.mark.asyncio(loop_scope="module")

E = "/evaluations/e"
MARKUP = "<u x='\"&"
ROUTES = [(*route.methods, route.path) for router in ROUTERS for route in router.routes]


async def get(served, role, path):
    client = getattr(served, role) if role else served.client()
    return await client.get(served.url + path, headers={"Accept": "text/html", "X-Refresh": "true"})


def words(page):
    assert page.status_code == 200, page.text
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", page.text)).split())


async def paths(served, at="e", test="mated"):
    """Of every page, but those whose figures take another process."""
    seq = (await served.tester.attempts(at))[0]["seq"]
    return [
        path.format(id=at, seq=seq, key="fingerprint-example") + f"?test={quote(test)}"
        for method, path in ROUTES
        if method == "GET" and "/rates/" not in path
    ]


def who_may(path):
    evaluators = {"evaluator", "admin"}
    if path in ("/", "/sign-in"):
        return set(Access)
    if path == "/tokens":
        return {"admin"}
    if path.startswith("/review"):
        return evaluators | {"operator"}
    if path.endswith(("/erase", "/strike")):
        return evaluators
    if re.search("/new|/bench|/crew", path):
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


async def test_signing_in_leads_back_only_to_a_page_of_ours(serve):
    served = await serve()
    for asked in "//a.invalid", "/%5Ca.invalid", "/%09/a.invalid", "javascript:1":
        assert 'data-then="/"' in (await get(served, None, f"/sign-in?next={asked}")).text
    sent_to = (await get(served, None, "/evaluations/a%2Fb/grid?test=t")).headers["location"]
    assert 'data-then="/evaluations/a%2Fb/grid?test=t"' in (await get(served, None, sent_to)).text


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
        assert not re.search("<u[ >]", page.text), path
        if id_ in words(page):
            assert "SIMULATED" in words(page), path
        if "data-verdict" in page.text:
            assert "Not tested: false accepts" in words(page), path
        assert "Ada" not in (await get(served, "viewer", path)).text, path
    assert f"{id_} SIMULATED {MARKUP} {MARKUP}" in words(await get(served, "viewer", "/"))


async def test_a_phase_3_verdict_has_its_meaning_and_the_toes_colour(serve):
    served = await serve(words="match match non_match")
    await served.tester.begin(mated(), attack(id="a", controls=0), attack(id="b", controls=0))
    await served.tester.ended()
    page = (await get(served, "viewer", E)).text
    shown = re.findall(r'pill (\w+)" data-verdict>([^<]*)', page)
    assert shown == [("good", "PASS"), ("bad", "PASS (vulnerable)"), ("good", "FAIL (resisted)")]
    log = (await get(served, "viewer", f"{E}/attempts?role=trial&test=&outcome=")).text
    shown = re.findall(r'pill (\w+)">(\w*MATCH)', log)
    assert shown == [("good", "NON_MATCH"), ("bad", "MATCH"), ("good", "MATCH")]


async def test_a_limit_on_settings_is_shown_only_where_one_can_be_decided(serve):
    served = await serve()
    await served.tester.begin(mated(), attack(controls=0, max_setting_matches=1))
    await served.tester.ended()
    page = words(await get(served, "viewer", E))
    assert "max_settings_pass" in page
    assert "max_settings_fail" not in page


async def test_an_operator_cannot_tell_an_attack_from_a_bona_fide_case(serve):
    served = await serve()
    await served.tester.begin(mated(), attack(controls=0), profile={"operator": True})
    await served.tester.ended()
    cases = [case["ticket"] for case in await served.operator.read(f"{E}/queue")]
    one, other = [
        (await get(served, "operator", f"/review/e?find={ticket}")).text.replace(ticket, "")
        for ticket in cases
    ]
    assert "Your ruling" in one
    assert one == other
    for path in await paths(served):
        page = await get(served, "operator", path)
        assert not re.search(r"Ada|mated|INCONCLUSIVE|Lock|TRIAL|\d:\d\d", page.text), path
        assert not re.search("data-(follow|poll)", page.text), path


async def test_a_large_crew_is_paged_with_those_closest_to_a_limit_first(serve):
    crew = "\n".join(["id", *(f"S{n}" for n in range(200))])
    served = await serve(words="match " * 300 + "non_match " * 2 + "match " * 98)
    test = mated(min_subjects=200, min_trials=2, max_subject_non_matches=3, max_subjects_fail=1)
    await served.tester.begin(test, crew=crew)
    await served.tester.ended()

    async def subjects(path):
        return re.findall(r'<th scope="col">(S\d+)', (await get(served, "tester", path)).text)

    assert await subjects(E) == ["S150", *(f"S{n}" for n in range(9))]
    assert "MAX_SUBJECT_NON_MATCHES at worst 2 of 3" in words(await get(served, "tester", E))
    assert await subjects(f"{E}/grid?test=mated&amiss=true") == ["S150"]
    assert await subjects(f"{E}/grid?test=mated&find=s199") == ["S199"]
    assert await subjects(f"{E}/grid?test=mated&page=99") == [f"S{n}" for n in range(100, 200)]

    path, seqs = "?role=trial", []
    while path:
        page = (await get(served, "tester", f"{E}/attempts{path}")).text
        seqs += map(int, re.findall(r'/attempts/(\d+)"', page))
        path = unescape("".join(re.findall(r'href="([^"]*)">Older', page)))
    assert seqs[::-1] == [each["seq"] for each in await served.tester.attempts(role="trial")]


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
