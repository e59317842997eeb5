import pytest
import tomli_w


@pytest.fixture
def technology(lab, install):
    """Installs the toy matcher, and gives a writer of an evaluation with one technology TEST."""
    install("toy", matchers={"toy": "tests.runner.technology.toy:Toy"})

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
