"""A fusion over a corpus, on a server."""

import pytest

from tests.api.served import documents
from tests.console.page_text import get, words

pytestmark = pytest.mark.asyncio(loop_scope="module")

E = "/evaluations/e"


async def test_a_servers_matchers_are_fused_and_each_modality_is_shown(serve, lab, install):
    install("album", matchers={"near": "tests.runner.technology.fusion.album:Near"})
    samples = {"face": {"a": (10, 11), "b": (50, 60)}, "iris": {"a": (10, 10), "b": (70, 70)}}
    rows = ["file,subject,modality"]
    for modality, subjects in samples.items():
        for subject, numbers in subjects.items():
            for turn, number in enumerate(numbers):
                (lab.folder / (name := f"{modality}-{subject}-{turn}.txt")).write_text(str(number))
                rows.append(f"{name},{subject},{modality}")
    (lab.folder / "m.csv").write_text("\n".join(rows))
    matcher = {"kind": "fused", "rule": "or", "parts": {m: {"kind": "near"} for m in samples}}
    bench = {"adapter": "none", "matcher": matcher}
    served = await serve({"b": bench}, corpus={"c": {"manifest": "m.csv"}})
    criteria = [{"metric": "fnmr", "at_most": 0}]
    test = {"id": "t", "corpus": "c", "min_subjects": 2, "criteria": criteria}
    given = documents(bench="b", crew=None, profile={"test": [], "technology_test": [test]})
    await served.tester.do("/evaluations", **given)
    await served.tester.do(f"{E}/start")
    digest = (await served.tester.ended())["tests"][0]["technology"]["fusion"]["digest"]

    assert (await served.viewer.read(f"{E}/metrics"))["fusion"]["digest"] == digest
    assert "Fusion At decision level" in words(await get(served, "viewer", E))
    page = words(await get(served, "viewer", f"{E}/rates/tests"))
    for text in "Each modality, in t", "50% (1 of 2)", "Policy “any”", "no EER", digest:
        assert text in page
