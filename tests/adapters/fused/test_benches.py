"""Real drivers against their simulators, on one bench."""

import json
import shutil
import tomllib

import pytest

from biorig.errors import BadInput, CannotWork
from biorig.lab.setup.check import check
from biorig.testing import CHECKS, Rig
from tests.adapters.fused.benches import CAMERA, PERFECT, SCALES, by_scores, fused, offering, told
from tests.support.lab import ROOT, attack, ef01, mated, non_mated, open_lab
from tests.support.soak import soak

DECLARED = {
    "level": "Score",
    "function": "The supplier's weighted sum",
    "subsystems": {"face": "Model 3", "finger": "Model 7"},
}


@pytest.mark.parametrize("check", CHECKS)
def test_contract(check, tmp_path):
    """One part keeps its references on the device, and the other on the host."""
    bench = fused(face={"adapter": "upek", "matcher": {"kind": "simulated"}})
    kinds = {name: {"adapter": part["adapter"]} for name, part in bench["parts"].items()}
    nowhere = {"face": {"device": "simulator"}, "finger": {"port": str(tmp_path / "none")}}
    options = {"fusion": bench["fusion"], "parts": dict(reversed(bench["parts"].items()))}
    absent = {"addresses": json.dumps(nowhere)}
    check(Rig("fused", options, PERFECT | {"parts": kinds}, absent=absent, settle_s=0.05))


async def test_the_example(tmp_path):
    folder = shutil.copytree(ROOT / "examples/face-and-finger", tmp_path / "example")
    profile = folder / "profile.toml"
    profile.write_text(f"keep_samples = true\n{profile.read_text()}")
    status = await open_lab(tmp_path).run(folder / "evaluation.toml")
    assert (status.verdict, status.simulated) == ("PASS", True)
    assert open_lab(tmp_path)[status.id].verify().sound
    photo, gelatin = (
        r for r in open_lab(tmp_path).multimodal(status.id).rows if r.measure == "matched"
    )
    assert [share.value for share in (photo.fused, *photo.subsystems.values())] == [0, 1, 0]
    assert [share.value for share in (gelatin.fused, *gelatin.subsystems.values())] == [0, 1, 0]

    first = next(open_lab(tmp_path)[status.id].attempts()).seq
    assert {line.text.split(":")[0] for line in open_lab(tmp_path)[status.id].trace(first)} == {
        "face",
        "finger",
    }
    assert open_lab(tmp_path)[status.id].export_pictures(first, out=tmp_path / "out")


def example(name):
    bench = tomllib.loads((ROOT / f"examples/{name}/evaluation.toml").read_text())["bench"]
    del bench["simulator"]
    return bench


@pytest.mark.parametrize("kinds", [("http", "synaptics"), ("serial-lines", "http")])
async def test_other_adapters_as_parts(lab, kinds):
    simulator = {"parts": {"finger": {"cannot_enrol": ["S1"]}}}
    bench = fused(*map(example, kinds), simulator, rule="and", missing="skip", enrolment="any")
    status = await lab.write(mated(min_subjects=2), non_mated(min_subjects=2), bench=bench).run()
    assert [a.outcome for a in lab.attempts("trial")] == ["MATCH"] * 2 + ["NON_MATCH"] * 2
    assert (status.verdict, open_lab(lab.store).multimodal("e").mfte["all"].value) == ("PASS", 0.5)
    assert not list(lab.store.rglob("*.template"))
    assert " " not in lab.attempts("trial")[1].transaction  # the HTTP part's own


async def test_a_persons_modalities_do_not_fail_together(lab):
    await lab.write(mated(min_trials=20), bench=fused(simulator={"fnmr": 0.5})).run()
    _, fnmr, _ = open_lab(lab.store).multimodal("e").rows
    assert fnmr.fused.count > max(share.count for share in fnmr.subsystems.values())


@pytest.mark.soak
async def test_soak(tmp_path):
    faults = {
        "corrupt": 0.1,
        "noise": 0.1,
        "cut": 0.03,
        "silence": 0.03,
        "unplug": 0.05,
        "stale": 0.05,
    }
    part = {"adapter": "ef01", "reply_timeout_s": 0.15}
    simulator = {"fnmr": 0.2, "fta": 0.1, "faults": faults | {"delay_s": 0.3}}
    lab = await soak(tmp_path, fused(part, part, simulator), voids_per_trial=0.4)
    assert not list(lab.store.rglob("*.template"))


def test_the_prompts_name_each_modality(lab):
    bench = fused() | {"presenter": {"kind": "terminal"}}
    lab.write(attack(settings=offering("artefact", "attacker"), controls=1), bench=bench)
    said = lab.cli("run", lab.file, keys="\n" * 9).stderr
    assert "S1 enrols their own face and finger" in said
    assert "  face: the k ARTEFACT\n  finger: the ATTACKER's own\n" in said
    assert (
        "Present now: face, the k ARTEFACT.\nLift off.\nPresent now: finger, the ATTACKER's own.\n"
    ) in said


async def test_a_toe_that_fuses_inside(lab):
    bench = ef01(fusion=DECLARED, simulator={"cannot_enrol": ["S1"]})
    with pytest.raises(BadInput, match="what each of face, finger gets"):
        check(lab.write(attack(), bench=bench).file)
    await lab.write(mated(), attack(settings=offering("attacker", "genuine")), bench=bench).run()
    found = open_lab(lab.store).multimodal("e")
    assert (found.level, found.inside) == ("score", True)
    assert [each["declared"] for each in found.subsystems] == ["Model 3", "Model 7"]
    assert (found.mfte["all"].value, found.mfte["any"].value) == (0.5, None)
    assert all(share.value is None for row in found.rows for share in row.subsystems.values())


async def test_what_decides_is_frozen(lab):
    await lab.write(mated(min_trials=2), bench=fused()).run_until(1)
    with pytest.raises(BadInput, match="function > need was 2 and is now 1"):
        await lab.write(mated(min_trials=2), bench=fused(rule="or")).run()
    with pytest.raises(BadInput, match="subsystems 'face' > timeout_s was 30"):
        await lab.write(mated(min_trials=2), bench=fused({"adapter": "ef01", "timeout_s": 5})).run()
    assert "/dev/" not in str(lab.events())


async def test_a_scale_that_is_the_wrong_way_round(lab):
    bench = told(by_scores("sum", 1), face={"gives": "distance"}, finger="")
    with pytest.raises(CannotWork, match="face gives a distance; its scale needs a spread below 0"):
        await lab.write(mated(), bench=bench).run()


REAL = {"adapter": "ef01", "port": "no-such-port"}
FEATURES = {"kind": "feature-fusion"}


@pytest.mark.parametrize(
    ("bench", "message"),
    [
        (fused(rule="3-of-2"), "fusion: '3-of-2' is no rule"),
        (fused(missing="skip"), "give a rule"),
        (fused(rule="and", threshold=1), "threshold has no effect beside a vote"),
        (fused(rule="and", enrolment="any"), "could never be accepted"),
        (fused(rule="sum", scales=SCALES), "needs a threshold"),
        (fused(rule="sum", threshold=1, scales=SCALES), "fitted_on"),
        (fused(**by_scores("sum", 1, scales={})), "scales: give one for each of face, finger"),
        (fused(**by_scores("weighted", 1)), "weights: give one for each"),
        (fused(**by_scores("sum", 1, weights={"face": 1})), "takes no weights"),
        (fused(**by_scores("logistic", 1)), "biorig scores"),
        (fused(fitted="crew.csv", threshold=1, fitted_on="nothing"), "holds no score fusion"),
        (fused(matcher={"kind": "simulated"}), "takes one sample"),
        (fused(matcher=FEATURES), "parts > face: there is no imager 'ef01'"),
        (fused(CAMERA | {"matcher": FEATURES}), "parts > face > matcher: this one fuses"),
        (fused({"adapter": "ef01", "bauds": 1}), "parts > face: unknown key 'bauds'"),
        (fused({"adapter": "ef01", "simulator": {}}), "bench.simulator.parts.MODALITY"),
        (fused({"adapter": "manual"}), "parts > face: there is no simulator 'manual'"),
        (fused({"port": "x"}), "parts > face: .* needs an adapter"),
        (fused(simulator={"parts": {"fase": {}}}), "simulator > parts > fase: should be"),
        (fused(simulator={"parts": {"face": {"cannot_enrol": ["S9"]}}}), "face > cannot_enrol"),
        (fused() | {"timeout_s": 3}, "each part has its own timeout_s"),
        (fused() | {"parts": {"face": REAL}}, "give 2 to 10 parts"),
        (fused() | {"parts": {"../face": REAL, "finger": REAL}}, "name a modality with"),
        (fused(REAL, REAL) | {"simulator": None}, "two of them name one device"),
        (fused({"adapter": "fused"}, REAL) | {"simulator": None}, "cannot be fused itself"),
        (ef01(fusion=DECLARED | {"level": "rank"}), "bench > fusion > level"),
    ],
)
def test_refusals(lab, bench, message):
    bench = {key: value for key, value in bench.items() if value is not None}
    with pytest.raises(BadInput, match=message):
        check(lab.write(mated(), bench=bench).file)
