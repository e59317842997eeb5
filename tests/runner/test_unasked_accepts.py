"""A TOE that accepts somebody between ATTEMPTs."""

import pytest

from biorig.plugin import AcceptsUnasked, BenchFault
from biorig_adapters import scripted
from tests.support.lab import attack, mated, non_mated


@pytest.fixture
def toe(monkeypatch):
    """Takes what the TOE says each time that it is asked, and gives what it was told."""

    def answering(*answers):
        told, left = [], list(answers)

        class Accepting(scripted.ScriptedAdapter, AcceptsUnasked):
            async def has_accepted(self, beyond_one):
                told.append(beyond_one)
                if isinstance(answer := left.pop(0) if left else False, Exception):
                    raise answer
                return answer

        monkeypatch.setattr(scripted, "ScriptedAdapter", Accepting)
        return told

    return answering


async def uphold(lab):
    (point,) = lab.status().open_points
    await lab.do("rule", point=point.id, upheld=True)
    return lab.status().verdict


@pytest.mark.parametrize(("asking", "trial"), [(2, 1), (3, 1), (4, 2)])
async def test_one_beside_an_attack_is_a_success_if_upheld(lab, toe, asking, trial):
    told = toe(*[False] * asking, True)
    status = await lab.write(attack(min_trials=2), words="match non_match non_match match").run()
    assert told == [False, False, True, False, False]
    assert [(p.kind, p.trial) for p in status.open_points] == [("unasked_accept", trial)]
    assert (status.verdict, await uphold(lab)) == ("INCONCLUSIVE", "FAIL")


async def test_the_verdict_waits_until_the_toe_was_asked_about_the_last_attack(lab, toe):
    toe(False, False, *[BenchFault("unplugged")] * 3, True)
    lab.write(attack(controls=0), words="non_match")
    assert (await lab.run()).state == "paused"
    status = await lab.run()
    assert (status.state, status.verdict) == ("finished", "INCONCLUSIVE")


async def test_one_after_a_non_mated_trial_fails_the_product_if_upheld(lab, toe):
    toe(False, False, False, True)
    status = await lab.write(non_mated(), words="non_match").run()
    assert [point.kind for point in status.open_points] == ["unasked_false_accept"]
    assert await uphold(lab) == "FAIL"


async def test_one_among_mated_trials_is_nobodys_doubt(lab, toe):
    toe(*[True] * 9)
    status = await lab.write(mated(min_trials=2), words="non_match match").run()
    assert status.verdict == "PASS"
