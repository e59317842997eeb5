"""A technology TEST's scores, from the console and the API."""

import pytest

from tests.api.served import documents
from tests.console.page_text import get

pytestmark = pytest.mark.asyncio(loop_scope="module")

E = "/evaluations/e"


async def test_a_tester_gets_the_file_of_the_command_and_a_viewer_none(serve, lab):
    rows = (f"{a},{b},{9 * (a == b) + n}" for a in "abc" for b in "abc" for n in range(2))
    (lab.folder / "s.csv").write_text("\n".join(["reference,probe,score", *rows]))
    served = await serve(
        {"b": {"adapter": "none"}}, corpus={"c": {"scores": "s.csv", "threshold": 5}}
    )
    criteria = [{"metric": "fnmr", "at_most": 0}]
    test = {"id": "t 1&", "corpus": "c", "min_subjects": 2, "criteria": criteria}
    given = documents(bench="b", crew=None, profile={"test": [], "technology_test": [test]})
    await served.tester.do("/evaluations", **given)
    route = f"{E}/scores/csv?test=t+1%26"
    assert (await served.tester.get(route)).status_code == 409
    await served.tester.do(f"{E}/start")
    await served.tester.ended()

    assert route in (await get(served, "tester", f"{E}/rates/tests")).text
    assert "/scores/" not in (await get(served, "viewer", f"{E}/rates/tests")).text
    assert (await served.viewer.get(route)).status_code == 403
    sent = await served.tester.get(route)
    lab.evaluation.export_scores("t 1&", file := lab.folder / "out.csv")
    assert sent.content == file.read_bytes()
    assert sent.text.startswith("reference,probe,mated,score,")  # it named no probe's sample
    assert 'filename="e-t-1-scores.csv"' in sent.headers["content-disposition"]
