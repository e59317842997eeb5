import json
import os
import select

import pytest

from biorig.errors import BadInput
from biorig.plugin import Cue, Offering, Place, Presentation, Role
from biorig_adapters.robot import RobotOptions, RobotPresenter
from tests.support.lab import attack, ef01, mated

NASTY = "$(touch pwned); `x` \"'é -rf"


def robot(**options):
    return ef01(presenter={"kind": "robot", **options})


async def test_a_hook_gets_each_presentation_and_lift(lab, server):
    test = attack(controls=0, settings=[{"id": "gelatin", "instructions": NASTY}])
    await lab.write(test, bench=robot(url=f"{server.url}/arm?rig=2")).run()
    assert {(method, path) for method, path, *_ in server.got} == {("POST", "/arm?rig=2")}
    orders = [body for _, _, body, _ in server.got]
    assert [order["action"] for order in orders[:6]] == ["lift", "present"] * 3
    assert orders[5] == {
        "action": "present",
        "test": "attack",
        "setting": "gelatin",
        "subject": "S1",
        "claim": None,
        "role": "trial",
        "trial": 1,
        "attempt": 1,
        "voids": 0,
        "presentation": "impostor",
        "modality": "fingerprint",
        "species": "gelatin",
        "artefact": None,
        "modalities": {},
        "instructions": NASTY,
    }


async def test_it_is_told_which_artefact_and_what_each_modality_gets(server):
    place = Place("t", "k", "S1", Role.TRIAL, 1, 1)
    offered = {"face": Offering.ARTEFACT, "fingerprint": Offering.GENUINE}
    cue = Cue(place, Presentation.IMPOSTOR, "face", "mask", "", 1, 1, 0, "A7", offered)
    await RobotPresenter(RobotOptions(url=server.url), None).present(cue)
    ((_, _, order, _),) = server.got
    assert order["artefact"] == "A7"
    assert order["modalities"] == {"face": "artefact", "fingerprint": "genuine"}


async def test_a_command_gets_text_as_text_beside_the_evaluation_file(lab):
    test = mated(settings=[{"id": "k", "instructions": NASTY}])
    lab.write(test, bench=robot(command=["tee", "-a", "orders $HOME"]))
    assert (await lab.run()).verdict == "PASS"
    orders = map(json.loads, (lab.folder / "orders $HOME").read_text().splitlines())
    assert [order["instructions"] for order in orders if order.get("role") == "trial"] == [NASTY]
    assert not (lab.folder / "pwned").exists()


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((500, {}), "HTTP 500"),
        ((202, {}), "HTTP 202"),
        ((302, {}), "HTTP 302"),
        (b"", "within 0.3 s"),
    ],
)
async def test_a_robot_that_fails_makes_a_void(lab, server, answer, cause):
    server.answers["/"] = lambda order: answer if order["action"] == "present" else (204, b"")
    await lab.write(mated(), bench=robot(url=server.url, timeout_s=0.3)).run_until(1)
    assert {attempt.outcome for attempt in lab.attempts()} == {"VOID"}
    assert cause in lab.attempts()[0].reason


async def test_a_robot_that_outlasts_the_toes_time_makes_a_void_and_is_ended(lab):
    os.mkfifo(lab.folder / "alive")
    alive = os.open(lab.folder / "alive", os.O_RDONLY | os.O_NONBLOCK)
    script = "grep -q lift || { exec >alive; echo; sleep 600 & wait; }"
    await lab.write(
        mated(), bench=robot(command=["sh", "-c", script]) | {"timeout_s": 0.4}
    ).run_until(1)
    assert {attempt.outcome for attempt in lab.attempts()} == {"VOID"}
    assert os.read(alive, 9)
    assert select.select([alive], [], [], 60)[0]
    assert os.read(alive, 9) == b""  # its child has gone too
    os.close(alive)


@pytest.mark.parametrize(
    ("command", "reason"),
    [(["false"], "could not lift: exit status 1"), (["./none"], "command did not start")],
)
async def test_a_broken_command_pauses_the_run(lab, command, reason):
    status = await lab.write(mated(), bench=robot(command=command)).run()
    assert status.state == "paused"
    assert reason in status.state_reason
    assert lab.counted() == []


@pytest.mark.parametrize(
    ("options", "complaint"), [({}, "either url, or a command"), ({"command": "a b"}, "be a list")]
)
async def test_refusals(lab, options, complaint):
    with pytest.raises(BadInput, match=complaint):
        await lab.write(mated(), bench=robot(**options)).run()
