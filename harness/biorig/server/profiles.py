"""The profiles that a request can name: the bundled ones, and the lab's own.

A profile's version is the digest of its file. An evaluation freezes its own copy, so replacing or
deleting a profile changes none.
"""

from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from itertools import islice

from biorig.errors import BadInput, NotAllowed, NotFound, Outdated
from biorig.files.evaluation import bundled_profiles, read_profile
from biorig.files.formats.text import read_text
from biorig.files.formats.toml import MAX_TOML_BYTES
from biorig.lab.setup.check import Plan, plan_of_profile
from biorig.method.profile.fields import suggestion
from biorig.method.profile.profile import Profile
from biorig.method.profile.revision import differences
from biorig.server.benches.config import Config
from biorig.server.uploads import unnamed, uploaded
from biorig.store import server_state
from biorig.store.store import Store

NO_VERSION = "none"  # of a key that has no profile
MAX_DIFFERENCES_TOLD = 5


@dataclass(frozen=True)
class ProfileInfo:
    key: str  # by which a request names it
    name: str
    description: str
    modality: str
    bundled: bool
    version: str
    obstacle: str | None  # why none of this server's benches can run it


@dataclass(frozen=True)
class ProfileText:
    key: str
    text: str
    plan: Plan
    bundled: bool
    version: str


def version_of(file: bytes | None) -> str:
    return NO_VERSION if file is None else sha256(file).hexdigest()[:16]


@lru_cache(128)
def parsed(file: bytes) -> Profile:
    with uploaded("profile", file) as path:
        return read_profile(path)


def file_of(store: Store, key: str, seen: str | None = None) -> bytes:
    """Returns a profile's file. Raises Outdated unless it is of the version that was `seen`."""
    file, bundled = server_state.read_profile(store, key), bundled_profiles()
    if file is None and key in bundled:
        file = bundled[key].read_bytes()
    _refuse_if_outdated(key, file, seen)
    if file is None:
        known = [*server_state.profile_names(store), *bundled]
        raise NotFound(f"there is no profile {key!r}; {suggestion(key, known)}")
    return file


def listed(store: Store, config: Config) -> list[ProfileInfo]:
    """Returns the lab's own, and then the bundled ones."""
    own, bundled = server_state.profile_files(store), sorted(bundled_profiles().items())
    files = own | {key: path.read_bytes() for key, path in bundled if key not in own}
    return [
        ProfileInfo(
            key=key,
            name=(profile := parsed(file)).name,
            description=profile.description,
            modality=profile.modality,
            bundled=key not in own,
            version=version_of(file),
            obstacle=obstacle(config, profile),
        )
        for key, file in files.items()
    ]


def obstacle(config: Config, profile: Profile) -> str | None:
    """Returns what the server's configuration lacks for a profile, or None."""
    cause = "there is no bench"
    for bench in config.benches:
        try:
            with unnamed(config.path):
                config.technology_setup(bench, profile)
        except BadInput as error:
            cause = error.args[0]
        else:
            return None
    return cause


def described(store: Store, key: str) -> ProfileText:
    is_own = key in server_state.profile_names(store)
    return _described(key, file_of(store, key), bundled=not is_own)


def plan(file: bytes) -> Plan:
    """Checks a profile, and stores nothing."""
    return plan_of_profile(parsed(file))


def save(store: Store, key: str, file: bytes, seen: str | None = None) -> ProfileText:
    """Checks and stores a profile. Raises Outdated unless the key has the version `seen`."""
    if key.lower() in bundled_profiles():
        raise NotAllowed(f"{key!r} is bundled; choose another key", field="key")
    saved = _described(key, file, bundled=False)
    server_state.put_profile(
        store, key, file, lambda was: _refuse_if_outdated(key, was, seen, file)
    )
    return saved


def delete(store: Store, key: str, seen: str | None = None) -> None:
    """Deletes one of the lab's own. Raises Outdated unless it is of the version `seen`."""

    def check(was: bytes | None) -> None:
        if was is None:
            NotAllowed.unless(key not in bundled_profiles(), f"{key!r} is bundled, and stays")
            raise NotFound(f"there is no profile {key!r}; it may have been deleted already")
        _refuse_if_outdated(key, was, seen)

    server_state.put_profile(store, key, None, check)


def _described(key: str, file: bytes, bundled: bool) -> ProfileText:
    with uploaded("profile", file) as path:
        text = read_text(path, MAX_TOML_BYTES)
    return ProfileText(key, text, plan(file), bundled, version_of(file))


def _refuse_if_outdated(
    key: str, stored: bytes | None, seen: str | None, wanted: bytes | None = None
) -> None:
    """Raises Outdated, with what the `wanted` file would change of the one that is now stored."""
    if seen in (None, version_of(stored)):
        return
    if stored is None:
        raise Outdated(f"a colleague has deleted the profile {key!r}")
    if seen == NO_VERSION:
        raise Outdated(f"there is already a profile with the key {key!r}")
    words = f"a colleague has changed the profile {key!r} since you saw it"
    if wanted:
        found = differences(parsed(stored).frozen(), parsed(wanted).frozen())
        told = "; ".join(islice(found, MAX_DIFFERENCES_TOLD))
        words += f". From theirs to yours: {told or 'only comments or layout differ'}"
    raise Outdated(words)
