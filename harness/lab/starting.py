"""A starting set of files for a bundled profile, with a simulated bench that suits it."""

from pathlib import Path

from harness.errors import BadInput
from harness.files.evaluation import read_profile
from harness.lab.output import output_folder
from harness.lab.profiles import file_of, level_for
from harness.method.definition import Test
from harness.method.profile import Profile
from harness.method.words import Metric

DEFAULT_PROFILE = "fingerprint-example"
RESERVES = 2

_STARTER = Path(__file__).with_name("starter")


def init(folder: str | Path = ".", profile: str | None = None) -> list[Path]:
    """Returns the files that it wrote, the evaluation file first."""
    source = file_of(profile or DEFAULT_PROFILE)
    chosen = read_profile(source)
    texts = {
        Path(folder, "evaluation.toml"): _evaluation(source.stem, chosen),
        Path(folder, "profile.toml"): source.read_text("utf-8"),
        Path(folder, "crew.csv"): _crew(chosen),
    }
    with output_folder(folder):
        if taken := [str(target) for target in texts if target.exists()]:
            raise BadInput(f"{', '.join(taken)}: already there; name another folder")
        for target, text in texts.items():
            target.write_text(text, "utf-8")
    return list(texts)


def _evaluation(id_: str, profile: Profile) -> str:
    """A corpus gets no made-up scores: they could outlive the simulator, and decide a verdict."""
    benches = {file.stem: file for file in (_STARTER / "benches").iterdir()}
    text = (_STARTER / "evaluation.toml").read_text("utf-8").format(level=level_for(id_, profile))
    text += (benches.get(id_) or benches[profile.modality]).read_text("utf-8")
    for name in (test.corpus for test in profile.technology_test if test.corpus):
        text += (_STARTER / "corpus.toml").read_text("utf-8").format(name=name)
        text += 'people = "crew.csv"  # for the quotas\n' if profile.quota else ""
    return text


def _crew(profile: Profile) -> str:
    """The quotas' columns are left for the lab to fill in."""
    columns = [quota.column for quota in profile.quota]
    count = max(test.min_subjects + _reserves(test) for test in profile.test)
    ids = (f"S{number:0{len(str(count))}}" for number in range(1, count + 1))
    return "".join(
        [",".join(["id", *columns]), *(f"\n{id_}{',' * len(columns)}" for id_ in ids), "\n"]
    )


def _reserves(test: Test) -> int:
    """Returns enough to replace as many who cannot enrol as the TEST's criterion allows."""
    ceilings = [each.at_most for each in test.criteria if each.metric is Metric.FTE]
    return max([RESERVES, *(int(test.min_subjects * most / (1 - most)) for most in ceilings)])
