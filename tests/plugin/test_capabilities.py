"""What an adapter says that it can do, and what follows from that."""

from dataclasses import replace

import pytest
from msgspec import to_builtins

from biorig import plugin, testing
from biorig.errors import BadInput, CannotWork
from biorig.lab.setup.bench import wire
from biorig.method.profile.kinds import KINDS
from biorig.plugin import BenchFault, Decision, Detection, Presentation
from tests.plugin.plugins import ATTACK, BONA_FIDE, Detector
from tests.support.lab import attack, mated

DETECTOR = {"adapter": "detector"}
ROBOT = {"kind": "robot", "command": ["true"]}
PUBLIC = """
    AcceptsUnasked Adapter AdapterOptions Attempt BenchFault Capability Cue Decision Detection
    Detector DetectorIdentity DetectsAttacks EmbeddingMatcher Enrolled Enrols FilePath Finder
    FlagsAttacks Found Fuses Fusion Higher Identifies Identity Imager ImagingAdapter ImagingOptions
    Matcher MatcherIdentity Offering Options Outcome OwnerThread PadScale Part Pause PausedByTester
    Place Presentation Presenter Progress ReferenceLost Request Role Sample SampleFile Seconds
    Simulator TIME_OUT Template Threshold Trace Undecided Unlocks Verifies WIRING unbundle
"""


def test_the_public_names():
    assert sorted(plugin.__all__) == PUBLIC.split()
    assert testing.__all__ == ["CHECKS", "Breach", "Check", "Rig"]
    assert all(hasattr(package, name) for package in (plugin, testing) for name in package.__all__)


@pytest.mark.parametrize(
    ("bench", "stored"),
    [
        ({"adapter": "none"}, {}),
        ({"adapter": "ef01", "port": "COM3"}, {}),
        ({"adapter": "synaptics"}, {"flags_attacks": True}),
        ({"adapter": "android", "serial": "1"}, {"holds_one": True}),
        ({"adapter": "manual"}, {"holds_one": True}),
        ({"adapter": "manual", "mode": "identifies"}, {"identifies": True}),
        ({"adapter": "manual", "mode": "verifies", "flags_attacks": True}, {"flags_attacks": True}),
        (
            DETECTOR,
            {"simulated": True, "flags_attacks": True, "enrols": False, "detects_attacks": True},
        ),
    ],
)
def test_the_traits_that_are_stored(tmp_path, bench, stored):
    assert to_builtins(wire(bench, tmp_path).traits) == stored


@pytest.fixture
def without_references(monkeypatch):
    """Makes mated and impostor TESTs into kinds that take no reference."""
    for each in Presentation.MATED, Presentation.IMPOSTOR:
        monkeypatch.setitem(KINDS, each, replace(KINDS[each], needs_reference=False))


async def test_a_detector_is_asked_to_detect(lab, monkeypatch, without_references):
    monkeypatch.setattr(Detector, "answers", [ATTACK, Decision(False), BONA_FIDE])
    status = await lab.write(attack(min_trials=2, max_attempts=1, controls=0), bench=DETECTOR).run()
    assert [(a.role, a.outcome, a.attack_detected, a.score) for a in lab.attempts()] == [
        ("trial", "NON_MATCH", True, 0.1),
        ("trial", "VOID", False, None),
        ("trial", "MATCH", False, 0.9),
    ]
    assert status.verdict == "FAIL"


async def test_a_detector_answers_a_probe_but_takes_no_test_with_references(lab):
    lab.write(mated(), bench=DETECTOR)
    assert lab.cli("devices", "--probe", lab.file).returncode == 0
    refused = lab.cli("check", lab.file)
    assert (refused.returncode, "enrols nobody" in refused.stderr) == (2, True)
    with pytest.raises(BadInput, match="enrols nobody"):
        await lab.run()


async def test_a_test_without_references_needs_a_detector(lab, without_references):
    with pytest.raises(BadInput, match="cannot detect attacks"):
        await lab.write(attack(), bench={"adapter": "ported"}).run()


async def test_without_a_bench_nobody_is_asked_to_present(lab):
    status = await lab.write(mated(), bench={"adapter": "none", "presenter": ROBOT}).run()
    assert (status.state, lab.attempts()) == ("paused", [])
    assert "has no [bench]" in status.state_reason


def test_a_detector_is_no_part_of_a_fused_bench(tmp_path):
    parts = {"face": DETECTOR, "finger": {"adapter": "ported"}}
    with pytest.raises(BadInput, match="a part must enrol and verify"):
        wire({"adapter": "fused", "fusion": {"rule": "and"}, "parts": parts}, tmp_path)


def test_a_plug_in_that_imports_the_old_package_is_told_the_new_one(tmp_path, install):
    site = install("outdated", adapters={"outdated": "outdated_adapter:Gate"})
    (site / "outdated_adapter.py").write_text("from harness.ports import Adapter")
    with pytest.raises(CannotWork, match=r"import from biorig\.plugin"):
        wire({"adapter": "outdated"}, tmp_path)


def test_only_true_is_bona_fide():
    with pytest.raises(BenchFault, match="give True or False"):
        Detection(bona_fide="false")


@pytest.mark.parametrize(
    ("bench", "cure"),
    [
        ({"adapter": "Healthy"}, "neither Verifies nor DetectsAttacks"),
        ({"adapter": "Matches"}, "must inherit from Enrols; .* must inherit from Verifies"),
        ({"adapter": "KeepsOldRemove"}, r"`remove` must take \(self, reference, template\)"),
        ({"adapter": "SetsAFlag"}, "`holds_one` is no longer read: inherit from Unlocks"),
        ({"adapter": "SetsAFlagWhenMade"}, "`flags_attacks` is no longer read"),
        ({"adapter": "Ported", "witness": {"kind": "old"}}, "return a Sample from `capture`"),
        ({"adapter": "upek", "matcher": {"kind": "old"}}, "`template` now gets a Sample"),
    ],
)
def test_an_outdated_plug_in_is_refused_with_its_cure(tmp_path, bench, cure):
    with pytest.raises(CannotWork, match=cure):
        wire(bench, tmp_path)
