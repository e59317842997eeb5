"""The profiles that ship with biorig."""

from dataclasses import dataclass
from pathlib import Path

from harness.errors import BadInput
from harness.files.evaluation import bundled_profiles, read_profile
from harness.method.profile import Profile
from harness.method.profile_schema import json_schema
from harness.method.schema import suggestion
from harness.method.words import Level

__all__ = ["Bundled", "file_of", "json_schema", "level_for", "profiles"]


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
    """The one in its id, or else the highest that its attacks' ratings allow short of high."""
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
