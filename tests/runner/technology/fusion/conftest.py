import pytest

PLUG_INS = "tests.runner.technology.fusion.album"


@pytest.fixture
def fusing(technology, lab, install):
    """Gives a writer of an evaluation over a manifest of files, whose contents are words."""
    classes = {"near": "Near", "far": "Far", "first-less-second": "FirstLessSecond"}
    install(
        "album",
        adapters={"album": f"{PLUG_INS}:Viewing"},
        imagers={"album": f"{PLUG_INS}:Viewer"},
        simulators={"album": f"{PLUG_INS}:Album"},
        matchers={kind: f"{PLUG_INS}:{name}" for kind, name in classes.items()},
    )

    def write(matcher, *criteria, files=None, **keys):
        """`files` has, for each modality and SUBJECT, words or a list of files' bytes."""
        rows = []
        for modality, subjects in (files or {}).items():
            (lab.folder / modality).mkdir(exist_ok=True)
            for subject, samples in subjects.items():
                contents = samples.encode().split() if isinstance(samples, str) else samples
                for number, content in enumerate(contents):
                    (lab.folder / (name := f"{modality}/{subject}_{number}.png")).write_bytes(
                        content
                    )
                    rows.append(f"{name},{subject},{modality}")
        if rows:
            (lab.folder / "manifest.csv").write_text("\n".join(["file,subject,modality", *rows]))
        return technology(*criteria, corpus={"manifest": "manifest.csv"}, matcher=matcher, **keys)

    return write
