"""Making an evaluation's setup from uploaded documents."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from biorig.errors import BadInput, Forbidden, NotFound, concerning
from biorig.files.evaluation import DESCRIBED, NO_BENCH, EvaluationFile, Order, validate_fields
from biorig.files.tables import ArtefactRow, CrewRow, read_artefacts, read_crew, read_rulings
from biorig.lab.core.loaded import Loaded
from biorig.lab.core.stored import StoredEvaluation
from biorig.lab.setup.bench import wire
from biorig.lab.setup.check import Plan, plan_of
from biorig.lab.setup.create import NewEvaluation, refuse_unless_new
from biorig.lab.setup.load import Setup, checked
from biorig.method.events import Actor
from biorig.method.profile.profile import Profile
from biorig.runner.technology.setup import TechnologySetup
from biorig.server import profiles
from biorig.server.benches.config import Config
from biorig.server.uploads import Upload, unnamed, uploaded
from biorig.store import server_state
from biorig.store.store import Store

REQUEST = Path("the request")
_FROZEN = ("id", "level", "toe", "baseline", "repeat_after_days")
_ALLOWED = (*_FROZEN, *DESCRIBED, "order")


@dataclass(frozen=True)
class Documents:
    """What was uploaded for an evaluation. In an amendment, what is left out stays as it is."""

    profile: str | bytes | None = None  # its key, or its file
    crew: bytes | None = field(default=None, repr=False)
    artefacts: bytes | None = field(default=None, repr=False)
    keys: Mapping[str, Any] = field(default_factory=dict)  # the rest of an evaluation file
    profile_version: str | None = None  # that was seen, of the profile with that key


def refuse_rulings_of_others(table: Upload, operator: str) -> None:
    """Raises Forbidden for a ruling in another's name, whose mistakes the report counts."""
    for row in read_rulings(table):
        if row.operator not in (None, operator):
            raise Forbidden(f"{row.place}only an evaluator may enter another's ruling")


def plan(store: Store, config: Config, bench: str, documents: Documents) -> Plan:
    """Checks the documents of a new evaluation, and stores nothing."""
    refuse_unless_new(store, setup := _new_setup(store, config, bench, documents))
    return plan_of(setup)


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
        profile = _profile(stored.store, documents)
    if documents.crew is not None:
        crew = _crew(documents.crew)
    return _setup(config, bench, file, profile, crew, documents.artefacts)


def setup_without_bench(store: Store, documents: Documents) -> Setup:
    file, profile, crew = _new_parts(store, documents)
    artefacts, none = _register(documents.artefacts, profile, crew), wire(NO_BENCH, REQUEST)
    return Setup(REQUEST, file, profile, crew, artefacts, none, TechnologySetup(), is_sent=True)


def setup_for_table(store: Store, config: Config, bench: str | None, documents: Documents) -> Setup:
    """Returns the setup of an import. Only technology TESTs need a bench, for its matcher."""
    if not (setup := setup_without_bench(store, documents)).profile.technology_test:
        return setup
    if not bench:
        raise BadInput("is required, for the profile's technology TESTs", field="bench")
    with concerning("bench"):
        config.require(bench)
    with concerning("profile"), unnamed(config.path):
        return replace(setup, technology_setup=config.technology_setup(bench, setup.profile))


def _new_setup(store: Store, config: Config, bench: str, documents: Documents) -> Setup:
    return _setup(config, bench, *_new_parts(store, documents), documents.artefacts)


def _new_parts(store: Store, documents: Documents) -> tuple[EvaluationFile, Profile, list[CrewRow]]:
    file = _file(documents.keys)
    if not file.id.strip("."):
        raise BadInput("dots alone cannot be part of a URL; add a letter or a digit", field="id")
    profile = _profile(store, documents)
    return file, profile, [] if documents.crew is None else _crew(documents.crew)


def _setup(
    config: Config,
    bench: str,
    file: EvaluationFile,
    profile: Profile,
    crew: list[CrewRow],
    register: bytes | None,
) -> Setup:
    with concerning("bench"):
        wiring = config.wire(bench)
    if profile.test and not crew:
        raise BadInput("is required, since the profile has TESTs with people", field="crew")
    if profile.test and wiring.frozen["adapter"] == NO_BENCH["adapter"]:
        raise BadInput(f"{bench!r} has no device, so it runs technology TESTs only", field="bench")
    artefacts = _register(register, profile, crew)
    with concerning("profile"), unnamed(config.path):
        technology = config.technology_setup(bench, profile)
    return checked(Setup(REQUEST, file, profile, crew, artefacts, wiring, technology, is_sent=True))


def _file(keys: Mapping[str, Any]) -> EvaluationFile:
    """Returns the evaluation file of those keys. None may name a file, a device or an address."""
    allowed = {key: value for key, value in keys.items() if key in _ALLOWED}
    return validate_fields(EvaluationFile, {**allowed, "profile": ""})


def _profile(store: Store, documents: Documents) -> Profile:
    given = documents.profile
    if isinstance(given, str):
        try:
            given = profiles.file_of(store, given, documents.profile_version)
        except NotFound as error:
            raise NotFound(*error.args, field="profile") from None
    assert given is not None
    return profiles.parsed(given)


def _crew(table: bytes) -> list[CrewRow]:
    with uploaded("crew", table) as path:
        return read_crew(path)


def _register(
    table: bytes | None, profile: Profile, crew: list[CrewRow]
) -> list[ArtefactRow] | None:
    if table is None:
        return None
    with uploaded("artefacts", table) as path:
        return read_artefacts(path, profile.species, [row.id for row in crew])


def _crew_of(loaded: Loaded) -> list[CrewRow]:
    """Returns the crew table as the vault has it, without those who were erased."""
    return [
        CrewRow(who.id, who.person, member.evaluator, None, who.details)
        for subject, member in loaded.evaluation.roster.members.items()
        if (who := loaded.who.get(subject))
    ]
