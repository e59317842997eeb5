"""Finding where in an evaluation the species, SUBJECT and ARTEFACT that a user names are."""

from collections.abc import Mapping

from biorig.errors import Argument, BadInput, concerning
from biorig.lab.core.pseudonyms import Pseudonyms, one_of
from biorig.method.state.evaluation import EvaluationState


def setting_of(evaluation: EvaluationState, species: str, test: str | None) -> tuple[str, str]:
    """Returns the TEST and the SETTING of a species. A SETTING's own id will do too."""
    clocks = evaluation.clocks.of_test
    if not clocks:
        raise BadInput("this evaluation has no attack TEST, and so no species")
    with concerning("test"):
        tests = [one_of("attack TEST", test, clocks)] if test else clocks
    places = {(id_, s): name for id_ in tests for s, name in clocks[id_].species.items()}
    with concerning("species"):
        name = one_of("species", species, {*places.values(), *(each[1] for each in places)})
    found = [each for each in places if each[1] == name]
    found = found or [each for each in places if places[each] == name]
    if len({id_ for id_, _ in found}) > 1:
        among = ", ".join(dict.fromkeys(id_ for id_, _ in found))
        raise BadInput(f"the TESTs {among} all have {name!r}; name one with ", Argument("test"))
    if found[1:]:
        among = ", ".join(setting for _, setting in found)
        raise BadInput(f"{name!r} has several SETTINGs; give one of {among}", field="species")
    return found[0]


def subject_named(crew: Pseudonyms, name: str) -> str:
    """Returns one SUBJECT, by its own id or by that of a person who has no other."""
    with concerning("subject"):
        subject, *others = crew.subjects(name)
        if others:
            raise BadInput(f"{name!r} has several SUBJECTs; name one")
    return subject


def artefact_named(
    evaluation: EvaluationState, ids: Mapping[str, str], label: str, species: str, subject: str
) -> str:
    """Returns the id of an ARTEFACT of that species, which is that SUBJECT's or nobody's."""
    fitting = {
        ids.get(id_, id_): id_
        for id_, each in evaluation.register.artefacts.items()
        if each.species == species and each.source in (None, subject)
    }
    with concerning("artefact"):
        return fitting[one_of(f"ARTEFACT of {species} for this SUBJECT called", label, fitting)]
