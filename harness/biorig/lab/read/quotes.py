"""Quoting a job, from a profile alone, from an evaluation file or from a stored evaluation."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from biorig.errors import BadInput, NotFound, concerning
from biorig.files.evaluation import (
    NO_BENCH,
    bundled_named,
    bundled_profiles,
    find_profile,
    is_profile,
    read_evaluation,
    read_profile,
)
from biorig.files.formats.toml import read_toml
from biorig.files.tables import CrewRow, read_crew
from biorig.lab.core.stored import Evaluations, StoredEvaluation
from biorig.lab.read.pace import pace
from biorig.lab.setup.bench import wire
from biorig.lab.setup.load import members_of
from biorig.lab.setup.templates import level_for
from biorig.method import readiness
from biorig.method.events import Traits
from biorig.method.fold.crew import available
from biorig.method.profile.fields import suggestion
from biorig.method.profile.profile import Profile
from biorig.method.profile.revision import CHANGED_COPY
from biorig.method.quote.design import Design
from biorig.method.quote.quote import Assumptions, Quote, quote
from biorig.method.vocabulary import Level


def plan(
    evaluations: Evaluations,
    source: str | Path,
    assumptions: Assumptions,
    times_from: str | None,
    level: str | None,
) -> Quote:
    """Returns the quote of a file, a bundled profile or a stored evaluation. It writes nothing."""
    if level is not None and level.lower() not in {*Level}:
        raise BadInput(f"{level!r} is no level; {suggestion(level, Level)}", field="level")
    design = _design_named(evaluations, source, Level(level.lower()) if level else None)
    if times_from is not None:
        with concerning("times_from"):
            assumptions = replace(assumptions, pace=pace(evaluations[times_from]))
    return quote(design, assumptions)


def design_of(
    profile: Profile,
    level: Level | None,
    crew: Sequence[CrewRow] = (),
    traits: Traits | None = None,
    key: str = "",
) -> Design:
    """Returns a design, or raises BadInput if it could not be run.

    A bench that is not known is taken to have just what the profile needs. A level that is not
    known is that of the bundled profile which this one is a copy of, or else a guess from its key.
    """
    original = bundled_named(profile.name.removeprefix(CHANGED_COPY))
    design = Design(
        profile,
        level or level_for(original.stem if original else key, profile),
        tuple(members_of(crew)),
        traits or _bench_for(profile),
        level_guessed=not (level or bundled_named(profile.name)),
        bench_guessed=not traits,
    )
    return _runnable(design)


def _runnable(design: Design) -> Design:
    for refusal in readiness.refusals(design.profile, design.level, design.traits):
        raise BadInput(refusal)
    return design


def _bench_for(profile: Profile) -> Traits:
    offered = {
        name for test in profile.attacks for each in test.settings for name in each.offerings
    }
    return Traits(
        flags_attacks=True,
        modalities=(*sorted(offered),),
        enrols=profile.compares(toe_enrols=False),
        detects_attacks=True,
    )


def design_of_stored(stored: StoredEvaluation) -> Design:
    """Returns an evaluation's design as it stands now, as if nothing of it had been done."""
    with stored.folded() as fold:
        evaluation, created = fold.evaluation, fold.evaluation.created
        order = evaluation.nesting, evaluation.overlap_phases
        crew = tuple(available(evaluation))
        return Design(evaluation.profile, created.level, crew, created.traits, *order)


def _design_named(evaluations: Evaluations, source: str | Path, level: Level | None) -> Design:
    bundled, name = bundled_profiles(), str(source)
    if os.path.isfile(source):  # noqa: PTH113 (Path.is_file raises for some names)
        return _design_in(Path(source), level)
    if name.lower() in bundled:
        return _design_in(bundled[name.lower()], level)
    if stored := evaluations.get(name):
        design = design_of_stored(stored)
        return _runnable(replace(design, level=level)) if level else design
    if name.lower().endswith(".toml") or os.sep in name:
        return _design_in(Path(source), level)  # which says what is wrong with the path
    raise NotFound(
        f"{name!r} is no file, no bundled profile and no evaluation in the store; "
        f"for a profile, {suggestion(name, sorted(bundled))}"
    )


def _design_in(path: Path, level: Level | None) -> Design:
    """Reads only what a quote depends on, so the crew, the bench and the corpora can come later."""
    if is_profile(read_toml(path)):
        return design_of(read_profile(path), level, key=path.stem)
    file = read_evaluation(path)
    profile = read_profile(find_profile(file.profile, path))
    crew = read_crew(path.parent / file.crew) if file.crew else []
    traits = None if file.bench == NO_BENCH else wire(file.bench, path).traits
    design = design_of(profile, level or file.level, crew, traits)
    return replace(design, nesting=file.order.nesting, overlap_phases=file.order.overlap_phases)
