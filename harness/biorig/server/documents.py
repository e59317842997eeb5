"""Creating an evaluation from uploaded documents, and amending it with no files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from biorig.errors import BadInput
from biorig.files.artefacts import read_artefacts
from biorig.files.crew import CrewRow, read_crew
from biorig.files.evaluation import NO_BENCH, EvaluationFile, Order, read_profile
from biorig.files.formats.toml import validate
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.setup.check import Plan, plan_of
from biorig.lab.setup.create import NewEvaluation
from biorig.lab.setup.load import Setup, checked
from biorig.method.events import Actor
from biorig.method.profile.profile import Profile
from biorig.server import profiles
from biorig.server.benches.config import Config
from biorig.server.uploads import Upload
from biorig.store.server import bookings
from biorig.store.store import Store

REQUEST = Path("the request")
_FROZEN = ("id", "level", "toe", "baseline", "repeat_after_days")


@dataclass(frozen=True)
class Documents:
    """What was uploaded for an evaluation. In an amendment, what is left out stays as it is."""

    profile: str | bytes | None = None  # its key, or its file
    crew: bytes | None = field(default=None, repr=False)
    artefacts: bytes | None = field(default=None, repr=False)
    keys: Mapping[str, Any] = field(default_factory=dict)  # the rest of an evaluation file


def plan(store: Store, config: Config, bench: str, documents: Documents) -> Plan:
    """Checks the documents of a new evaluation, and stores nothing."""
    return plan_of(_new_setup(store, config, bench, documents))


def create(store: Store, config: Config, bench: str, documents: Documents, by: Actor) -> Plan:
    """Stores a new evaluation, in the state `ready`. No device is touched."""
    new = NewEvaluation(store, setup := _new_setup(store, config, bench, documents), by)
    with new.claimed():
        bookings.place(store, setup.file.id, bench)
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
        return read_profile(profiles.find(store, given))
    return read_profile(Upload.of("profile", given))


def _crew_of(loaded: Loaded) -> list[CrewRow]:
    """Returns the crew table as the vault has it, without those who were erased."""
    return [
        CrewRow(who.id, who.person, member.evaluator, None, who.details)
        for subject, member in loaded.evaluation.roster.members.items()
        if (who := loaded.who.get(subject))
    ]
