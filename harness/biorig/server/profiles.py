"""The profiles that a request can name: the bundled ones, and those that the lab has stored."""

from dataclasses import dataclass
from pathlib import Path

from biorig.errors import NotAllowed, NotFound
from biorig.files.evaluation import bundled_profiles, read_profile
from biorig.files.formats.text import read_text
from biorig.files.formats.toml import MAX_TOML_BYTES
from biorig.lab.setup.check import Plan, plan_of_profile
from biorig.method.profile.fields import suggestion
from biorig.server.uploads import Upload
from biorig.store.server import profiles
from biorig.store.store import Store


@dataclass(frozen=True)
class ProfileInfo:
    key: str  # by which a request names it
    name: str
    description: str
    modality: str
    bundled: bool


@dataclass(frozen=True)
class ProfileText:
    key: str
    text: str
    plan: Plan


def listed(store: Store) -> list[ProfileInfo]:
    bundled = bundled_profiles()
    keys = dict.fromkeys([*profiles.names(store), *sorted(bundled)])
    read = {key: read_profile(find(store, key)) for key in keys}
    return [
        ProfileInfo(k, p.name, p.description, p.modality, k in bundled) for k, p in read.items()
    ]


def find(store: Store, key: str) -> Path:
    bundled, stored = bundled_profiles(), profiles.names(store)
    if key in stored and (body := profiles.read(store, key)):
        return Upload.of("profile", body)
    if key in bundled:
        return bundled[key]
    raise NotFound(f"there is no profile {key!r}; {suggestion(key, [*stored, *bundled])}")


def read(store: Store, key: str) -> ProfileText:
    return _described(key, find(store, key))


def put(store: Store, key: str, data: bytes) -> ProfileText:
    """An evaluation has frozen its own copy, so replacing a profile changes none."""
    NotAllowed.unless(key not in bundled_profiles(), f"{key!r} is bundled; choose another name")
    described = _described(key, Upload.of("profile", data))
    profiles.put(store, key, data)
    return described


def _described(key: str, path: Path) -> ProfileText:
    return ProfileText(key, read_text(path, MAX_TOML_BYTES), plan_of_profile(read_profile(path)))
