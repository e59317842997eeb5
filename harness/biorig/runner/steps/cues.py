"""Turns a place in the plan into what a presenter is told."""

from collections.abc import Mapping

from biorig.method.events import Place
from biorig.method.state.evaluation import EvaluationState
from biorig.method.vocabulary import Offering, Role
from biorig.plugin import Cue


def cue_for(
    evaluation: EvaluationState, place: Place, ids: Mapping[str, str], artefact: str | None = None
) -> Cue:
    """Returns the cue for a place. `ids` gives the crew id of each pseudonym."""
    progress = evaluation.tests[place.test]
    test, setting = progress.test, progress.settings[place.setting].setting
    species, instructions = None, ""
    offered = dict.fromkeys(evaluation.created.traits.modalities, Offering.GENUINE)
    max_trials, max_attempts = test.min_trials, test.max_attempts
    if place.role is Role.TRIAL:
        instructions, max_trials = setting.instructions, evaluation.block(place).planned
        if test.kind.is_attack:
            species = setting.species_name
            offered = {modality: setting.offerings[modality] for modality in offered}
    elif place.role is Role.CONTROL:
        max_trials = max(2 * test.controls, place.trial)
    elif place.role is Role.PRACTICE:
        instructions = "" if test.kind.is_attack else setting.instructions
        max_trials, max_attempts = place.trial, 1
    else:
        max_trials, max_attempts = place.trial, evaluation.profile.enrolment_attempts(test)

    subject, claim = ids[place.subject], place.claim and ids[place.claim]
    return Cue(
        Place(place.test, place.setting, subject, place.role, place.trial, place.attempt, claim),
        test.kind.in_role(place.role).presentation,
        evaluation.profile.modality,
        species,
        instructions,
        max_trials,
        max_attempts,
        evaluation.voids.get(place, 0),
        artefact and ids.get(artefact, artefact),
        offered,
    )
