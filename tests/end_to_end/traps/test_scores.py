"""A vendor's scores must not pass for want of matches."""

from itertools import product

import pytest

from tests.runner.technology.conftest import technology  # noqa: F401 (a fixture)


@pytest.mark.parametrize(
    ("threshold", "false_match", "kind"), [(50, 0.6, "threshold"), (0.5, "", "doubtful_trials")]
)
async def test_threshold_nothing_matches(lab, technology, threshold, false_match, kind):  # noqa: F811
    """One stranger in five matches, but the threshold is a percentage or those scores are blank."""
    rows = (
        f"p{a},p{b},{0.7 if a == b else 0.3 if (a + b) % 5 else false_match}"
        for a, b in product(range(25), repeat=2)
    )
    (lab.folder / "v.csv").write_text("\n".join(["reference,probe,score", *rows]))
    far = {"metric": "far", "at_most": 0.01, "confidence": 0.8, "method": "fido"}
    status = await technology(far, corpus={"scores": "v.csv", "threshold": threshold}).run()
    (point,) = status.open_points
    assert (status.tests[0].rates[0].count, status.verdict, point.kind) == (0, "INCONCLUSIVE", kind)
    await lab.do("rule", point=point.id, upheld=True)
    assert lab.status().verdict == "FAIL"


async def test_an_added_test_cannot_close_the_point_on_a_threshold(lab, technology):  # noqa: F811
    rows = (f"p{a},p{b},{0.7 if a == b else 0.3}" for a, b in product(range(3), repeat=2))
    (lab.folder / "v.csv").write_text("\n".join(["reference,probe,score", *rows]))
    corpus = {"scores": "v.csv", "threshold": 50}
    tests = [
        {"id": name, "corpus": "c", "min_subjects": 2, "criteria": [{"metric": name, "at_most": 1}]}
        for name in ("far", "frr")
    ]
    await technology(corpus=corpus, profile={"technology_test": tests[:1]}).run()
    await technology(corpus=corpus, profile={"technology_test": tests}).amend()
    assert [point.kind for point in (await lab.run()).open_points] == ["threshold"]
