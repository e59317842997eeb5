"""What a presenter and a simulator are told of each presentation."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from biorig.method.events import Place
from biorig.method.profile.kinds import KINDS, Kind
from biorig.method.vocabulary import Offering, Presentation


@dataclass(slots=True)
class Cue:
    """Who presents what. It never says which answer is expected."""

    place: Place  # with crew ids, not pseudonyms
    presentation: Presentation  # mated in a control, an enrolment or practice
    modality: str
    species: str | None  # of an attack
    instructions: str
    max_trials: int
    max_attempts: int
    voids: int  # how many ATTEMPTs were already VOID at this place
    artefact: str | None = None  # its id in the register
    # What is presented to each of this cue's modalities, if the TOE has more than one.
    modalities: Mapping[str, Offering] = field(default_factory=dict)

    @property
    def kind(self) -> Kind:
        """What follows from `presentation`, such as `is_attack` and `needs_reference`."""
        return KINDS[self.presentation]


@dataclass(frozen=True, slots=True)
class Progress:
    """How far the evaluation has come."""

    trials_done: int
    trials_planned: int
