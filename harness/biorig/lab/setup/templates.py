"""The bundled profiles, and a starting set of files for each, which runs on simulators."""

from dataclasses import dataclass
from pathlib import Path

from biorig.errors import BadInput
from biorig.files.evaluation import bundled_profiles, read_profile
from biorig.lab.core.output import output_folder
from biorig.method.profile.fields import suggestion
from biorig.method.profile.kinds import only_detects
from biorig.method.profile.profile import Profile
from biorig.method.profile.quota import made_up
from biorig.method.profile.scenario_test import Test
from biorig.method.readiness import profile_refusals
from biorig.method.vocabulary import Level, Metric

DEFAULT_PROFILE = "fingerprint-example"
LAB_FILE = "lab.toml"
REGISTER = "artefacts.csv"
RESERVES = 2

_STARTER = Path(__file__).with_name("starter")
_REGISTER_COLUMNS = ["id", "species", "source", "made", "cost", "method", "picture"]
_NAMES_REGISTER = f'artefacts = "{REGISTER}"  # give each its cost, its method and its picture\n'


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
    is_rated = not any(profile_refusals(profile, Level.SUBSTANTIAL))
    usual = Level.SUBSTANTIAL if profile.max_attack_potential and is_rated else Level.BASIC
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
    crew = _crew(chosen)
    register = _register(chosen, [row[0] for row in crew[1:]])
    texts = {
        Path(folder, "evaluation.toml"): _evaluation(source.stem, chosen, bool(register)),
        Path(folder, "profile.toml"): source.read_text("utf-8"),
        Path(folder, LAB_FILE): _starter(LAB_FILE),
        Path(folder, "crew.csv"): _as_csv(crew),
    }
    if register:
        texts[Path(folder, REGISTER)] = _as_csv([_REGISTER_COLUMNS, *register])
    with output_folder(folder):
        if Path(folder, LAB_FILE).exists():  # one serves all of a lab's evaluations
            del texts[Path(folder, LAB_FILE)]
        if taken := [str(target) for target in texts if target.exists()]:
            raise BadInput(f"{', '.join(taken)}: already there; name another folder")
        for target, text in texts.items():
            target.write_text(text, "utf-8")
    return list(texts)


def _starter(name: str) -> str:
    return (_STARTER / name).read_text("utf-8")


def _evaluation(id_: str, profile: Profile, has_register: bool) -> str:
    """Returns the evaluation file. Its bench is the first that suits the id, or the modality."""
    benches = {file.stem for file in (_STARTER / "benches").iterdir()}
    names = [id_, id_.split("-")[0], profile.modality]
    if detects := only_detects([test.kind.presentation for test in profile.test]):
        names = ["liveness"]
    bench = next(name for name in names if name in benches)
    text = _starter("evaluation.toml").format(
        level=level_for(id_, profile),
        register=_NAMES_REGISTER * has_register,
        rate=Metric.BPCER if detects else Metric.FRR,
    )
    for test in (test for test in profile.technology_test if test.corpus):
        text += _starter(f"{'pad-' * test.judges_pad}corpus.toml").format(name=test.corpus)
    return text + _starter(f"benches/{bench}.toml")


def _crew(profile: Profile) -> list[list[str]]:
    """Returns the crew table. Where its details are made up for the quotas, its ids say so."""
    count = max(test.min_subjects + _reserves(test) for test in profile.test)
    prefix, people = "made-up-" if profile.quota else "S", made_up(profile.quota, count)
    rows = [
        [f"{prefix}{number:0{len(str(count))}}", *details.values()]
        for number, details in enumerate(people, 1)
    ]
    return [["id", *people[0]], *rows]


def _register(profile: Profile, crew: list[str]) -> list[list[str]]:
    """Returns a row for each ARTEFACT, if a TEST limits their cost. The lab fills in the rest."""
    if all(test.max_cost is None for test in profile.attacks):
        return []
    needed = {
        (setting.species_name, source): None
        for test in profile.attacks
        for setting in test.settings
        for source in crew[: test.min_subjects]
    }
    return [[f"A{number:02}", *each, "", "", "", ""] for number, each in enumerate(needed, 1)]


def _as_csv(rows: list[list[str]]) -> str:
    return "".join(",".join(row) + "\n" for row in rows)


def _reserves(test: Test) -> int:
    """Returns enough to replace as many who cannot enrol as the TEST's criterion allows."""
    ceilings = [each.at_most for each in test.criteria if each.metric is Metric.FTE]
    return max([RESERVES, *(int(test.min_subjects * most / (1 - most)) for most in ceilings)])
