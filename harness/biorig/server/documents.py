"""Uploaded documents and stored profiles, and making an evaluation's setup from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from biorig.errors import BadInput, Forbidden, NotAllowed, NotFound
from biorig.files.evaluation import NO_BENCH, EvaluationFile, Order, bundled_profiles, read_profile
from biorig.files.formats.text import read_text
from biorig.files.formats.toml import MAX_TOML_BYTES, validate
from biorig.files.tables import CrewRow, read_artefacts, read_crew, read_rulings
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.setup.check import Plan, plan_of, plan_of_profile
from biorig.lab.setup.create import NewEvaluation
from biorig.lab.setup.load import Setup, checked
from biorig.method.events import Actor
from biorig.method.profile.fields import suggestion
from biorig.method.profile.profile import Profile
from biorig.server.benches.config import Config
from biorig.store import server_state
from biorig.store.store import Store

# Before Python 3.12, only the system's own kind of path can be subclassed.
if TYPE_CHECKING:
    _Path = Path
else:
    _Path = type(Path())

_ZIP = b"PK\x03\x04"

REQUEST = Path("the request")
_FROZEN = ("id", "level", "toe", "baseline", "repeat_after_days")


class Upload(_Path):
    """A document in memory, for the file readers. It is named after its field in the request."""

    data: bytes

    @classmethod
    def of(cls, field: str, data: bytes) -> "Upload":
        upload = cls(f"{field}.xlsx" if data.startswith(_ZIP) else field)
        upload.data = data
        return upload

    def open(self, *_: Any, **__: Any) -> Any:
        return BytesIO(self.data)


@dataclass(frozen=True)
class Documents:
    """What was uploaded for an evaluation. In an amendment, what is left out stays as it is."""

    profile: str | bytes | None = None  # its key, or its file
    crew: bytes | None = field(default=None, repr=False)
    artefacts: bytes | None = field(default=None, repr=False)
    keys: Mapping[str, Any] = field(default_factory=dict)  # the rest of an evaluation file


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


def refuse_rulings_of_others(table: Upload, operator: str) -> None:
    """Raises Forbidden for a ruling in another's name, whose mistakes the report counts."""
    for row in read_rulings(table):
        if row.operator not in (None, operator):
            raise Forbidden(f"{row.place}only an evaluator may enter another's ruling")


def plan(store: Store, config: Config, bench: str, documents: Documents) -> Plan:
    """Checks the documents of a new evaluation, and stores nothing."""
    return plan_of(_new_setup(store, config, bench, documents))


def create(store: Store, config: Config, bench: str, documents: Documents, by: Actor) -> Plan:
    """Stores a new evaluation, in the state `ready`. No device is touched."""
    new = NewEvaluation(store, setup := _new_setup(store, config, bench, documents), by)
    with new.claimed():
        server_state.place(store, setup.file.id, bench)
        new.write()
    return plan_of(setup)


def amended(stored: StoredEvaluation, config: Config, bench: str, documents: Documents) -> Setup:
    """Returns the setup for `Amend`. What was not uploaded comes from the journal and the vault."""
    with stored.loaded() as loaded:
        evaluation, created = loaded.evaluation, loaded.evaluation.created
        profile, crew = evaluation.profile, _crew_of(loaded)
        order = Order.model_construct(
            nesting=evaluation.nesting, overlap_phases=evaluation.overlap_phases
        )
    file = _file({**{key: getattr(created, key) for key in _FROZEN}, **documents.keys})
    if "order" not in documents.keys:
        file = file.model_copy(update={"order": order})
    if documents.profile is not None:
        profile = _profile(stored.store, documents.profile)
    if documents.crew is not None:
        crew = read_crew(Upload.of("crew", documents.crew))
    return _setup(config, bench, file, profile, crew, documents.artefacts)


def _new_setup(store: Store, config: Config, bench: str, documents: Documents) -> Setup:
    file = _file(documents.keys)
    if not file.id.strip("."):
        raise BadInput("id: it cannot be part of a URL; give one with more than dots")
    assert documents.profile is not None
    crew = [] if documents.crew is None else read_crew(Upload.of("crew", documents.crew))
    profile = _profile(store, documents.profile)
    return _setup(config, bench, file, profile, crew, documents.artefacts)


def _setup(
    config: Config,
    bench: str,
    file: EvaluationFile,
    profile: Profile,
    crew: list[CrewRow],
    register: bytes | None,
) -> Setup:
    wiring, artefacts = config.wire(bench), None
    if profile.test and not crew:
        raise BadInput("crew: is required; upload the table")
    if profile.test and wiring.frozen["adapter"] == NO_BENCH["adapter"]:
        raise BadInput(f"bench: {bench} has no device, so it runs technology TESTs only")
    if register is not None:
        ids = [row.id for row in crew]
        artefacts = read_artefacts(Upload.of("artefacts", register), profile.species, ids)
    technology_setup = config.technology_setup(bench, profile)
    return checked(Setup(REQUEST, file, profile, crew, artefacts, wiring, technology_setup))


def _file(keys: Mapping[str, Any]) -> EvaluationFile:
    """Returns the evaluation file of those keys. None may name a file, a device or an address."""
    allowed = {key: value for key, value in keys.items() if key in (*_FROZEN, "order")}
    return validate(EvaluationFile, {**allowed, "profile": ""}, REQUEST)


def _profile(store: Store, given: str | bytes) -> Profile:
    if isinstance(given, str):
        return read_profile(find_profile(store, given))
    return read_profile(Upload.of("profile", given))


def _crew_of(loaded: Loaded) -> list[CrewRow]:
    """Returns the crew table as the vault has it, without those who were erased."""
    return [
        CrewRow(who.id, who.person, member.evaluator, None, who.details)
        for subject, member in loaded.evaluation.roster.members.items()
        if (who := loaded.who.get(subject))
    ]


def listed_profiles(store: Store) -> list[ProfileInfo]:
    bundled = bundled_profiles()
    keys = dict.fromkeys([*server_state.profile_names(store), *sorted(bundled)])
    read = {key: read_profile(find_profile(store, key)) for key in keys}
    return [
        ProfileInfo(k, p.name, p.description, p.modality, k in bundled) for k, p in read.items()
    ]


def find_profile(store: Store, key: str) -> Path:
    bundled, stored = bundled_profiles(), server_state.profile_names(store)
    if key in stored and (body := server_state.read_profile(store, key)):
        return Upload.of("profile", body)
    if key in bundled:
        return bundled[key]
    raise NotFound(f"there is no profile {key!r}; {suggestion(key, [*stored, *bundled])}")


def profile_text(store: Store, key: str) -> ProfileText:
    return _described(key, find_profile(store, key))


def store_profile(store: Store, key: str, data: bytes) -> ProfileText:
    """Stores a profile. An evaluation has frozen its own copy, so replacing one changes none."""
    NotAllowed.unless(key not in bundled_profiles(), f"{key!r} is bundled; choose another name")
    described = _described(key, Upload.of("profile", data))
    server_state.put_profile(store, key, data)
    return described


def _described(key: str, path: Path) -> ProfileText:
    return ProfileText(key, read_text(path, MAX_TOML_BYTES), plan_of_profile(read_profile(path)))
