"""A gate that fuses face and finger, whose face terminal needs the adapter from the guide."""

import re
import subprocess
import sys
import tomllib

import pytest

from tests.end_to_end.test_docs import blocks
from tests.end_to_end.user import User
from tests.support.lab import ROOT


@pytest.fixture
def user(tmp_path, install):
    """With the guide's package installed."""
    (project,) = (tomllib.loads(text) for text in blocks("docs/plug-ins.md", "toml"))
    groups = project["project"]["entry-points"].items()
    site = install("gate", **{group.removeprefix("biorig."): names for group, names in groups})
    modules = project["tool"]["setuptools"]["py-modules"]
    for module, code in zip(modules, blocks("docs/plug-ins.md", "python"), strict=True):
        (site / f"{module}.py").write_text(code)
    user = User(tmp_path, "gate")
    (tmp_path / "gate_sdk.py").rename(site / "gate_sdk.py")
    return user


@pytest.mark.parametrize(("adapter", "applying"), [("gate", 12), ("liveness", 9)])
def test_the_guides_adapters_keep_the_contract(user, adapter, applying):
    checks = (
        "from biorig.testing import CHECKS, Rig\n"
        f"rig = Rig({adapter!r}, simulator={{}}, modality='face', settle_s=0.05)\n"
        "print(sum(check(rig) for check in CHECKS))"
    )
    assert (
        int(subprocess.check_output([sys.executable, "-c", checks], env=user.environment))
        == applying
    )


def test_a_whole_adapter_takes_30_lines_or_fewer():
    example = (ROOT / "examples/adapter/turnstile_adapter.py").read_text()
    for code in example, *blocks("docs/plug-ins.md", "python")[:2]:
        assert len(code.splitlines()) <= 30


def test_the_guides_detector_is_evaluated_with_nobody_enrolled(user):
    assert user.json("check liveness.toml")["not_tested"] == []
    assert user.json("run liveness.toml")["verdict"] == "PASS"
    user.edit("liveness-profile.toml", "4 }]", '4 }, { id = "replay", attack_potential = 6 }]')
    user.biorig("amend liveness.toml --role evaluator --reason", "a further species")
    status = user.json("run liveness.toml")

    rates = [(r["metric"], r["count"], r["total"]) for t in status["tests"] for r in t["rates"]]
    attacks = [("apcer", 0, 4)] * 2 + [("apnrr", 0, 4)] * 2
    assert (status["verdict"], rates) == ("PASS", [("bpcer", 0, 6), ("bpnrr", 0, 6), *attacks])
    assert {each["role"] for each in user.attempts("liveness")} == {"trial", "control"}
    user.biorig("report liveness --out report")
    page = (user.folder / "report/report.html").read_text("utf-8")
    assert "attack detection alone" in page
    assert not re.findall(r"\b(?:FTE|FAR|FRR|IAPAR|Not tested|[Ee]nrol\w*)\b", page)
    user.biorig("verify liveness")


def test_it_resists_a_cast_under_one_rule_and_not_under_another(user):
    assert user.json("calibrate evaluation.toml")["passed"]
    user.biorig("run evaluation.toml --present S3,S1", status=3)
    assert user.json("run evaluation.toml")["verdict"] == "PASS"

    attacks = [a for a in user.attempts("gate") if (a["test"], a["role"]) == ("attacks", "trial")]
    assert [(a["outcome"], *(part["outcome"] for part in a["parts"])) for a in attacks] == [
        ("NON_MATCH", "NON_MATCH", "MATCH")
    ] * 2
    assert "NON_MATCH; face NON_MATCH 0.2; finger MATCH" in user.biorig(
        "attempts gate --format text"
    )
    assert "finger (artefact) 100% 2 of 2" in " ".join(user.biorig("multimodal gate").split())

    user.edit("evaluation.toml", 'rule = "and"', 'rule = "or"')
    assert "has changed" in user.biorig("run evaluation.toml", status=2)
    user.edit("evaluation.toml", 'id = "gate"', 'id = "either"')
    assert user.json("run evaluation.toml", status=1)["rule"]["name"] == "vulnerable"
    user.biorig("report gate --out report")
    page = (user.folder / "report/report.html").read_text("utf-8")
    assert "The fusion of modalities" in page
    assert "either" in page  # the other evaluation of this TOE is not hushed up
