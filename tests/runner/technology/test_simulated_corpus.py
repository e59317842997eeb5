"""A simulated corpus has the rates that it is given, and never passes for a real one."""

import pytest

from biorig.errors import BadInput
from biorig.lab.setup.check import check
from tests.report.helpers import draft, words_of
from tests.support.lab import mated

FAR = {"metric": "far", "at_most": 0.01}
SIMULATED = {"simulator": {"seed": 3}}


def write(technology, corpus=SIMULATED, **keys):
    return technology(FAR, corpus=corpus, test={"min_subjects": 200, "min_trials": 10}, **keys)


async def test_its_rates_are_those_given_and_its_people_meet_the_quotas(technology):
    quota = {"column": "Age", "groups": ["18-30", "31-50", "51+"], "at_least": 0.33}
    corpus = {"simulator": {"fnmr": 0.1, "fmr": 0.02}}
    (test,) = (await write(technology, corpus, profile={"quota": [quota]}).run()).tests
    rates = {rate.metric: rate for rate in test.rates if rate.at_fmr is None}
    assert (rates["fnmr"].total, rates["far"].total) == (2_000, 398_000)
    assert rates["fnmr"].value == pytest.approx(0.1, abs=0.02)
    assert rates["far"].value == pytest.approx(0.02, abs=0.001)
    assert [share.is_met for share in test.technology.make_up] == [True] * 3
    assert test.verdict == "FAIL"


async def test_it_makes_an_evaluation_on_a_real_bench_simulated(technology):
    lab = technology(FAR, corpus=SIMULATED)
    assert check(lab.file).simulated
    status = await lab.run()
    assert (status.verdict, status.simulated) == ("PASS", True)
    words = words_of(draft(lab))
    assert "The corpus was simulated" in words
    assert "supplied" not in words.lower()

    (lab.folder / "scores.csv").write_text("reference,probe,score\na,a,90\na,b,1\n")
    technology(FAR, corpus={"scores": "scores.csv", "threshold": 50})
    with pytest.raises(BadInput, match="simulator"):
        await lab.run()


async def test_it_cannot_be_added_to_a_real_evaluation(lab):
    unused = {"corpus": {"c": SIMULATED}, "bench": {"adapter": "manual"}}
    lab.write(mated(), **unused)
    assert not check(lab.file).simulated
    lab.cli("run", "evaluation.toml")  # with nobody at the terminal, it pauses
    test = {"id": "t", "corpus": "c", "min_subjects": 2, "criteria": [FAR]}
    lab.write(mated(), profile={"technology_test": [test]}, **unused)
    with pytest.raises(BadInput, match="corpus c is simulated, and the evaluation is real"):
        await lab.amend()
    assert not lab.status().simulated


@pytest.mark.parametrize(
    ("corpus", "test", "words"),
    [
        (SIMULATED | {"scores": "s.csv"}, {}, "remove it, or scores"),
        ({"simulator": {"fmrr": 0}}, {}, "did you mean fmr"),
        (SIMULATED, {"min_subjects": 10_001}, "limit of 100,000,000 scores"),
    ],
)
def test_mistakes_are_refused(technology, corpus, test, words):
    with pytest.raises(BadInput, match=words):
        check(technology(FAR, corpus=corpus, test=test).file)
