"""The bundled profiles, and a starting set of files for each, with a simulated bench."""

from dataclasses import dataclass
from pathlib import Path

from biorig.errors import BadInput
from biorig.files.evaluation import bundled_profiles, read_profile
from biorig.lab.core.output import output_folder
from biorig.method.profile.fields import suggestion
from biorig.method.profile.profile import Profile
from biorig.method.profile.scenario_test import Test
from biorig.method.vocabulary import Level, Metric

DEFAULT_PROFILE = "fingerprint-example"
RESERVES = 2

_STARTER = Path(__file__).with_name("starter")


@dataclass(frozen=True)
class Bundled:
    id: str  # as an evaluation file names it
    name: str
    description: str
    modality: str
    level: Level  # at which it is meant to run
    subjects: int  # that the crew must have
    trials: int
    corpora: list[str]  # that the evaluation file must give


def profiles() -> list[Bundled]:
    return [_described(id_, read_profile(file)) for id_, file in sorted(bundled_profiles().items())]


def file_of(id_: str) -> Path:
    bundled = bundled_profiles()
    if file := bundled.get(id_.lower().removesuffix(".toml")):
        return file
    raise BadInput(f"there is no bundled profile {id_!r}; {suggestion(id_, sorted(bundled))}")


def level_for(id_: str, profile: Profile) -> Level:
    """Returns the level in a profile's id, or else the highest short of high that it allows."""
    usual = Level.SUBSTANTIAL if profile.max_attack_potential else Level.BASIC
    return next((level for level in Level if id_.endswith(f"-{level}")), usual)


def _described(id_: str, profile: Profile) -> Bundled:
    return Bundled(
        id=id_,
        name=profile.name,
        description=profile.description,
        modality=profile.modality,
        level=level_for(id_, profile),
        subjects=max(test.min_subjects for test in profile.test),
        trials=sum(test.required for test in profile.test),
        corpora=[test.corpus for test in profile.technology_test if test.corpus],
    )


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
    """Returns the evaluation file. It has no made-up scores, which could decide a verdict."""
    benches = {file.stem: file for file in (_STARTER / "benches").iterdir()}
    text = (_STARTER / "evaluation.toml").read_text("utf-8").format(level=level_for(id_, profile))
    text += (benches.get(id_) or benches[profile.modality]).read_text("utf-8")
    for name in (test.corpus for test in profile.technology_test if test.corpus):
        text += (_STARTER / "corpus.toml").read_text("utf-8").format(name=name)
        text += 'people = "crew.csv"  # for the quotas\n' if profile.quota else ""
    return text


def _crew(profile: Profile) -> str:
    """Returns the crew table, with the quotas' columns left for the lab to fill in."""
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
