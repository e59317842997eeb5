"""Checking what a sitting is to explore, before any device is touched."""

from collections.abc import Mapping
from dataclasses import replace

from biorig.errors import Argument, BadInput, NotAllowed
from biorig.lab.core.attempt_record import crew_ids
from biorig.lab.core.pseudonyms import Pseudonyms
from biorig.lab.core.species import artefact_named, setting_of, subject_named
from biorig.method.plan.exploration import why_not_explore
from biorig.method.state.evaluation import EvaluationState
from biorig.runner.arguments import MAX_REASON_LENGTH, checked_reason
from biorig.runner.control import Explore, SittingOptions
from biorig.store.vault import Particulars

MAX_PRESENTATIONS = 10_000


def aimed(
    options: SittingOptions,
    evaluation: EvaluationState,
    who: Mapping[str, Particulars],
    is_attended: bool,
) -> SittingOptions:
    """Returns resolved options with their exploration checked, and in the journal's names."""
    if not (aim := options.explore):
        return options
    _refuse_bad_values(aim, is_attended)
    if options.practice:
        raise BadInput("a sitting that explores has no ", Argument("practice"))
    test, setting = setting_of(evaluation, aim.species, aim.test)
    subject = subject_named(Pseudonyms(evaluation, who), aim.subject)
    if why_not := why_not_explore(evaluation, test, setting, subject):
        raise NotAllowed(f"no exploration is possible, since {why_not}")
    species, ids = evaluation.clocks.of_test[test].species[setting], crew_ids(who)
    artefact = aim.artefact and artefact_named(evaluation, ids, aim.artefact, species, subject)
    present, person = options.present, evaluation.roster.person[subject]
    return replace(
        options,
        present=present if present is None or person in present else (*present, person),
        explore=replace(
            aim, test=test, species=setting, subject=subject, artefact=artefact or None
        ),
    )


def _refuse_bad_values(aim: Explore, is_attended: bool) -> None:
    try:
        checked_reason(aim.note)
    except BadInput:
        cure = f"say what is tried, in 1 to {MAX_REASON_LENGTH:,} printable characters"
        raise BadInput(cure, field="note") from None
    if aim.presentations is None and not is_attended:
        raise BadInput(
            "nobody is at this bench to stop it, so give a number", field="presentations"
        )
    if aim.presentations is not None and not 1 <= aim.presentations <= MAX_PRESENTATIONS:
        raise BadInput(f"give a number from 1 to {MAX_PRESENTATIONS:,}", field="presentations")
