"""Creating an evaluation from uploaded documents, and amending it with no files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from biorig.errors import BadInput, NotAllowed
from biorig.files.artefacts import read_artefacts
from biorig.files.crew import CrewRow, read_crew
from biorig.files.evaluation import NO_BENCH, EvaluationFile, Order, read_profile
from biorig.files.formats.toml import validate
from biorig.lab.core.loader import Loaded, reading
from biorig.lab.run.sitting import first_events
from biorig.lab.setup.additions import Comparison
from biorig.lab.setup.check import Plan, plan_of
from biorig.lab.setup.load import Setup, checked
from biorig.method.events import Actor
from biorig.method.profile.profile import Profile
from biorig.method.verdict.product import judge
from biorig.server import profiles
from biorig.server.benches.config import Config
from biorig.server.uploads import Upload
from biorig.store.server import bookings
from biorig.store.store import Store

_PLACE = Path("the request")
_FROZEN = ("id", "level", "toe", "baseline", "repeat_after_days")


@dataclass(frozen=True)
class Documents:
    """In an amendment, what is left out stays as it is."""

    profile: str | bytes | None = None  # its key, or its file
    crew: bytes | None = field(default=None, repr=False)
    artefacts: bytes | None = field(default=None, repr=False)
    keys: Mapping[str, Any] = field(default_factory=dict)  # the rest of an evaluation file


def plan(store: Store, config: Config, bench: str, documents: Documents) -> Plan:
    return plan_of(_new_setup(store, config, bench, documents))


def create(store: Store, config: Config, bench: str, documents: Documents, by: Actor) -> Plan:
    """It is then `ready`. No device is touched."""
    setup = _new_setup(store, config, bench, documents)
    id_, taken = setup.file.id, f"there is an evaluation {setup.file.id!r}; choose another id"
    NotAllowed.unless(not store.journal(id_), taken)
    events, evaluation, entries, notebook = first_events(setup, store, by)
    with store.claim_evaluation(id_):
        NotAllowed.unless(not store.journal(id_), taken)
        bookings.place(store, id_, bench)
        store.create(events, judge(evaluation), entries, notebook)
    return plan_of(setup)


def amended(id_: str, store: Store, config: Config, bench: str, documents: Documents) -> Setup:
    """For `revising.amend`. What was not uploaded comes from the journal and the vault."""
    with reading(id_, store) as record:
        evaluation, created = record.evaluation, record.evaluation.created
        profile, crew = evaluation.profile, _crew_of(record)
        order = Order.model_construct(
            nesting=evaluation.nesting, overlap_phases=evaluation.overlap_phases
        )
    file = _file({**{key: getattr(created, key) for key in _FROZEN}, **documents.keys})
    if "order" not in documents.keys:
        file = file.model_copy(update={"order": order})
    if documents.profile is not None:
        profile = _profile(store, documents.profile)
    if documents.crew is not None:
        crew = read_crew(Upload.of("crew", documents.crew))
    setup = _setup(config, bench, file, profile, crew, documents.artefacts)
    with reading(id_, store) as record:
        Comparison(setup, record.evaluation, record.who)  # refuses before any sitting is disturbed
    return setup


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
    return checked(Setup(_PLACE, file, profile, crew, artefacts, wiring, technology_setup))


def _file(keys: Mapping[str, Any]) -> EvaluationFile:
    """The other keys would name a file, a device or an address, and are never the caller's."""
    allowed = {key: value for key, value in keys.items() if key in (*_FROZEN, "order")}
    return validate(EvaluationFile, {**allowed, "profile": ""}, _PLACE)


def _profile(store: Store, given: str | bytes) -> Profile:
    if isinstance(given, str):
        return read_profile(profiles.find(store, given))
    return read_profile(Upload.of("profile", given))


def _crew_of(record: Loaded) -> list[CrewRow]:
    """As the vault has it, without those who were erased."""
    return [
        CrewRow(who.id, who.person, member.evaluator, None, who.details)
        for subject, member in record.evaluation.roster.members.items()
        if (who := record.who.get(subject))
    ]
