import os

import pytest
import tomli_w

from tests.lab import ROOT


@pytest.fixture
def technology(lab, monkeypatch):
    """Installs the toy matcher, and gives a writer of an evaluation with one technology TEST."""
    info = lab.folder / "site/toy-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: toy\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[biorig.matchers]\ntoy = tests.technology.toy:Toy\n")
    monkeypatch.syspath_prepend(info.parent)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(info.parent), str(ROOT)]))

    def write(*criteria, images=None, corpus=None, test=None, profile=None, **keys):
        for subject, samples in (images or {}).items():
            (folder := lab.folder / "images" / subject).mkdir(parents=True, exist_ok=True)
            for number, sample in enumerate(samples.split(), 1):
                (folder / f"{number}.png").write_text(sample)
        criteria = criteria or [{"metric": "fnmr", "at_most": 0.5}]
        test = {"id": "t", "corpus": "c", "min_subjects": 2, "criteria": criteria} | (test or {})
        profile = {"name": "Test", "modality": "any", "technology_test": [test]} | (profile or {})
        evaluation = {
            "id": "e",
            "profile": "profile.toml",
            "level": "basic",
            "toe": {"name": "Matcher"},
            "matcher": {"kind": "toy"},
            "corpus": {"c": corpus or {"images": "images"}},
        }
        (lab.folder / "profile.toml").write_text(tomli_w.dumps(profile))
        lab.file.write_text(tomli_w.dumps(evaluation | keys))
        return lab

    return write
