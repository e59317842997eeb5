"""One ATTEMPT, as a presenter, a simulator and an adapter see it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

from biorig.method.events import Part, Place
from biorig.method.profile.kinds import KINDS, Kind
from biorig.method.vocabulary import Offering, Presentation
from biorig.plugin.results import Decision
from biorig.plugin.sample import Sample, StreamedSample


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
    label: str | None = None  # of the enrolment, where a tester must name or pick it on the TOE
    time: str = ""  # spent on the species so far, against its limit; only for a tester's prompt

    @property
    def kind(self) -> Kind:
        """What follows from `presentation`, such as `is_attack` and `needs_reference`."""
        return KINDS[self.presentation]


@dataclass(frozen=True, slots=True)
class Progress:
    """How far the evaluation has come."""

    trials_done: int
    trials_planned: int


Task = Literal["enrol", "verify", "detect"]


class Request(Protocol):
    """What is asked of the TOE, and the adapter's only way to the runner besides its result."""

    task: Task  # the method that is called after `arm`
    cue: Cue  # what `present` asks for; an adapter with parts narrows it to each in turn
    pseudonym: str  # of the SUBJECT; the only name that may be given to a device
    reference: str | None  # the claimed one; None unless the task is to verify
    template: bytes | None  # of the claimed reference, if its enrolment gave the host one
    answered: int  # presentations that earlier ATTEMPTs decided or failed on, enrolment apart

    @property
    def references(self) -> Collection[str]:
        """All that this evaluation holds on the TOE."""

    async def lift(self) -> None:
        """Asks for the sample to be taken away, between the touches of an enrolment."""

    async def present(self) -> None:
        """Asks for a further touch, and starts the time-out again."""

    async def storing(self, reference: str) -> None:
        """Journals a reference. Await it before writing that, so that a crash leaves no stray."""

    async def decided(self, decision: Decision) -> None:
        """Journals a decision whose score is yet to come. It stands if the call never returns.

        The ATTEMPT's duration ends at the first.
        """

    def deduct(self, seconds: float) -> None:
        """Takes time that the bench spent on its own work out of the ATTEMPT's duration."""

    def keep(self, sample: Sample | StreamedSample) -> None:
        """Offers the sample. It goes into the vault if the profile or an OPERATOR needs it."""

    def keep_part(self, part: Part) -> None:
        """Records one subsystem's result at once, so that a VOID or a time-out still has it."""

    def keep_note(self, text: str, transaction: str | None = None) -> None:
        """Puts words that may name a person into the ATTEMPT's note, which is in the vault."""

    def reopen_afterwards(self) -> None:
        """Has the device closed and opened before its next use. The result stands."""
