"""A fused bench among the lab's other work: claims, lost references, and the command."""

import json

import pytest

from biorig.errors import BadInput, CannotWork
from biorig.lab.devices import probe
from biorig.lab.read import case_samples
from biorig.lab.setup.check import check
from biorig.plugin import AcceptsUnasked
from biorig.store import claims
from tests.adapters.fused.benches import Told, fused, offering, told
from tests.support.lab import attack, mated
from tests.support.recordings import sound, video


@pytest.mark.parametrize("busy", ["face", "finger"])
async def test_every_parts_device_is_claimed(lab, busy):
    ports = {name: str(lab.folder.resolve() / name) for name in ("face", "finger")}
    bench = fused(*({"adapter": "ef01", "port": port} for port in ports.values()))
    del bench["simulator"]
    lab.write(mated(), bench=bench)
    with claims.claim(claims.device_lock(ports[busy]), "it"):
        for use in lab.run, lambda: probe(lab.file):
            with pytest.raises(CannotWork, match=f"{busy} is busy"):
                await use()


async def test_forgetting_one_parts_reference_clears_the_others(lab):
    await lab.write(mated(min_trials=2), bench=told("and", face="", finger="")).run_until(2)
    Told.held -= {each for each in Told.held if each[0] == "finger"}
    assert "--forget-lost" in (await lab.run()).state_reason
    assert not any(attempt.outcome == "VOID" for attempt in lab.attempts())
    await lab.do("skip", test="mated")
    assert (await lab.run(forget_lost=True)).state == "finished"
    assert not Told.held


@pytest.mark.parametrize(("late", "points"), [("face", []), ("finger", ["unasked_accept"])])
async def test_a_parts_late_accept_is_a_doubt_and_its_own_result_is_not(
    lab, monkeypatch, late, points
):
    class Accepting(Told, AcceptsUnasked):
        async def has_accepted(self, beyond_one):
            was_attacked = any(call == "verify" for _, call, _ in Told.asked)
            return was_attacked and self.options.name == late and not beyond_one

    monkeypatch.setattr("tests.adapters.fused.benches.Told", Accepting)
    test = attack(settings=offering("artefact", "attacker"), controls=0)
    status = await lab.write(test, bench=told("and", face="yes", finger="no")).run()
    assert [point.kind for point in status.open_points] == points


def test_an_attack_must_present_something(lab):
    lab.write(attack(settings=offering("nothing", "nothing")), bench=fused())
    with pytest.raises(BadInput, match="every modality nothing"):
        check(lab.file)


def test_what_takes_one_modality_and_what_takes_several(lab):
    with pytest.raises(BadInput, match="the bench has only one"):
        check(lab.write(attack(settings=offering("artefact", "nothing"))).file)
    criteria = [{"metric": "eer", "at_most": 0.1}]
    test = {"id": "t", "samples_of": "mated", "min_subjects": 1, "criteria": criteria}
    profile = {"keep_samples": True, "technology_test": [test]}
    lab.write(mated(), bench=fused(), profile=profile, matcher={"kind": "simulated"})
    with pytest.raises(BadInput, match="has several"):
        check(lab.file)


async def test_samples_that_are_no_pictures_go_to_an_operator_one_by_one(lab, monkeypatch):
    class Recording(Told):
        async def verify(self, request):
            request.keep(video(lab.folder) if self.options.name == "face" else sound())
            return await super().verify(request)

    monkeypatch.setattr("tests.adapters.fused.benches.Told", Recording)
    await lab.write(mated(), bench=told("and", face="", voice=""), profile={"operator": True}).run()
    (case,) = lab.evaluation.queue()
    assert lab.evaluation.call(case_samples.listed, case.ticket).acquired == ["video", "sound"]


async def test_the_command(lab):
    test = attack(settings=offering("artefact", "attacker"), controls=0)
    await lab.write(test, bench=told("and", face="yes", finger="no")).run()
    lines = [" ".join(line.split()) for line in lab.cli("multimodal", "e").stdout.splitlines()]
    assert lines[0] == "SIMULATED. e: fused at decision level, on the bench"
    assert any(line.startswith("face (artefact) 100% 1 of 1") for line in lines)
    assert json.loads(lab.cli("multimodal", "e", "--json").stdout)["mfte"]["any"]["total"] == 1
