"""The pages Results, Rates and ATTEMPTs."""

import re
from html import unescape

import pytest

from tests.adapters.fused.benches import fused
from tests.console.page_text import get, words
from tests.support.lab import attack, mated

pytestmark = pytest.mark.asyncio(loop_scope="module")

E = "/evaluations/e"


async def test_a_phase_3_verdict_has_its_meaning_and_the_toes_colour(serve):
    served = await serve(words="match match non_match")
    await served.tester.begin(mated(), attack(id="a", controls=0), attack(id="b", controls=0))
    await served.tester.ended()
    page = (await get(served, "viewer", E)).text
    shown = re.findall(r'pill (\w+)" data-verdict>([^<]*)', page)
    assert shown == [("good", "PASS"), ("bad", "Vulnerable"), ("good", "Resisted")]
    log = (await get(served, "viewer", f"{E}/attempts?role=trial&test=&outcome=")).text
    shown = re.findall(r'pill (\w+)">.*?(\w*MATCH)', log)
    assert shown[::2] == shown[1::2] == [("good", "NON_MATCH"), ("bad", "MATCH"), ("good", "MATCH")]


async def test_a_limit_on_settings_is_shown_only_where_one_can_be_decided(serve):
    served = await serve()
    await served.tester.begin(mated(), attack(controls=0, max_setting_matches=1))
    await served.tester.ended()
    page = words(await get(served, "viewer", E))
    assert "max_settings_pass" in page
    assert "max_settings_fail" not in page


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


async def test_the_grid_counts_no_trial_that_was_left_out_and_marks_only_those(serve):
    served = await serve()
    await served.tester.begin(mated(min_subjects=2, min_trials=2))
    await served.tester.ended()
    seq = (await served.tester.attempts(role="trial", subject="Ada"))[-1]["seq"]
    await served.evaluator.do(f"{E}/attempts/{seq}/withdraw", reason="a slip")
    for person in ("Ada", "Ben"):
        await served.evaluator.do(f"{E}/withdraw-consent", person=person, reason="asked")
    page = words(await get(served, "tester", E))
    assert re.search(r"Ada 1/1 S skipped Ben 2/2 (?!S)", page), page
    assert "No TRIAL is due. Resume it to finish." in page


async def test_rates_has_each_modalitys_own(serve):
    served = await serve({"b": fused()})
    await served.tester.begin(bench="b")
    await served.tester.ended()
    page = words(await get(served, "viewer", f"{E}/rates/tests"))
    assert re.search(r"MFTE.* Fused face finger .*FNMR( 0% \(0 of 1\) [^F]*?){3}", page), page
