"""An adapter puts one kind of TOE behind a few calls. The runner times out each of them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Protocol, TypeVar

from biorig.method.events import Part
from biorig.method.profile.fusion import Fusion
from biorig.plugin.base import WIRING, Options, Plugin, Seconds
from biorig.plugin.faults import BenchFault, yes_or_no
from biorig.plugin.presenter import Cue, Presenter
from biorig.plugin.trace import Trace


class CaptureReader(Protocol):
    @staticmethod
    def read_capture(text: str, user: int) -> dict[str, Any]:
        """Raises ValueError, with the cure, if the text holds nothing that it knows."""


MAX_REFERENCE_LENGTH = 2_000


class AdapterOptions(Options):
    timeout_s: Seconds = 30  # from asking for a presentation to the TOE's decision
    device_timeout_s: Annotated[Seconds, WIRING] = 15  # to open, check, remove or close
    reopen_s: Annotated[Seconds, WIRING] = 10  # how long a failed device gets to come back


@dataclass(frozen=True, slots=True)
class Identity:
    """What the device says of itself. A change in `facts` pauses the evaluation."""

    facts: Mapping[str, str] = field(default_factory=dict)
    room: int | None = None  # for further references, if there is a limit
    simulated: bool = False


@dataclass(frozen=True, slots=True)
class Decision:
    accepted: bool
    score: float | None = None
    attack_detected: bool = False
    as_somebody_else: bool = False  # accepted, but not as the claimed reference
    note: str | None = None  # becomes the ATTEMPT's reason
    transaction: str | None = None  # its id on the TOE's SERVER, by which an OPERATOR rules
    quality: float | None = None  # of the sample, from 0 to 100, for a fusion to weigh it by
    parts: tuple[Part, ...] = ()  # what each subsystem gave, on a TOE with several modalities

    def __post_init__(self) -> None:
        yes_or_no("`accepted`", self.accepted)
        yes_or_no("`attack_detected`", self.attack_detected or False)
        yes_or_no("`as_somebody_else`", self.as_somebody_else or False)


def checked_reference(reference: object) -> str:
    """One that the journal could not hold would stop the run."""
    is_text = isinstance(reference, str) and reference.isprintable()
    if not (is_text and 0 < len(str(reference)) <= MAX_REFERENCE_LENGTH):
        raise BenchFault(f"a reference must be 1 to {MAX_REFERENCE_LENGTH:,} printable characters")
    return str(reference)


@dataclass(frozen=True, slots=True)
class Enrolled:
    reference: str  # the adapter's own handle; it is journalled, so it holds no name or sample
    template: bytes | None = None  # one that the host must keep; it goes into the vault
    parts: tuple[Part, ...] = ()


@dataclass(frozen=True, slots=True)
class Undecided:
    """The TOE works, but reached no decision: an ERROR."""

    reason: str
    parts: tuple[Part, ...] = ()


class Request(Protocol):
    """One ATTEMPT, as the adapter sees it."""

    cue: Cue  # what `present` asks for; an adapter with parts narrows it to each in turn
    pseudonym: str  # of the SUBJECT; the only name that may be given to a device
    reference: str | None  # the claimed one; None in an enrolment
    answered: int  # presentations that earlier ATTEMPTs decided or failed on, enrolment apart

    async def lift(self) -> None:
        """Asks for the sample to be taken away, between the touches of an enrolment."""

    async def present(self) -> None:
        """Asks for a further touch, and starts the time-out again."""

    async def storing(self, reference: str) -> None:
        """Await this before writing a reference, so that a crash leaves nothing behind."""

    def keep(self, image: bytes) -> None:
        """Offers the sample as a PNG file. It goes into the vault if the profile asks for that."""


AdapterOptionsT = TypeVar("AdapterOptionsT", bound=AdapterOptions, covariant=True)


class Adapter(Plugin[AdapterOptionsT], ABC):
    """Any exception from an ATTEMPT makes it VOID. Blocking calls go through an OwnerThread.

    A call is cancelled when its time is up. A result that it still returns then stands, so an
    accept that was seen is never lost.
    """

    group = "biorig.adapters"
    schema: ClassVar[type[AdapterOptions]] = AdapterOptions
    simulated: ClassVar[bool] = False  # its results come from no real TOE
    holds_one = False  # the TOE cannot say which reference matched, so it gets one at a time
    identifies = False  # the TOE takes no claim: it searches all its references, and says which
    flags_attacks = False  # the TOE says when it has detected an attack
    decides_unasked = False  # the TOE can accept between ATTEMPTs, which `has_accepted` tells
    waits_for_tester = False  # while it is set no time-out runs, but a stop still cancels the call
    wants_reopening = False  # set in an ATTEMPT that has a result, but leaves the device in doubt
    fusion: Fusion | None = None  # of a TOE with several modalities
    seen: tuple[Part, ...] = ()  # what its subsystems have given so far, which a VOID keeps

    def __init__(self, options: AdapterOptionsT, presenter: Presenter[Options]) -> None:
        super().__init__(options)
        self.presenter = presenter
        self.trace = Trace()
        self.templates: Mapping[str, bytes] = {}  # by reference, until that is removed

    @property
    def device(self) -> str | None:
        """A name for the device, by which no two processes of this machine get it at once."""
        return None

    @property
    def devices(self) -> set[str]:
        """All that are claimed for it."""
        return {self.device} if self.device else set()

    async def open(self) -> Identity:
        return Identity()

    async def close(self) -> None:
        """Also called after a failed `open`, and before opening again."""

    @abstractmethod
    async def check(self) -> None:
        """The health check. Raises unless the device answers, which makes a time-out VOID."""

    async def arm(self, request: Request) -> None:
        """Gets ready. Nobody is asked to present until this returns."""

    @abstractmethod
    async def enrol(self, request: Request) -> Enrolled | Undecided: ...

    @abstractmethod
    async def verify(self, request: Request) -> Decision | Undecided: ...

    async def has_accepted(self, beyond_one: bool) -> bool:
        """Whether the TOE has accepted anybody since this was last asked, as it is after `arm`.

        With `beyond_one`, the last ATTEMPT accounts for one accept, which is left out.
        """
        return False

    async def holds(self, reference: str) -> bool:
        """Whether the TOE still has a reference, if that can be known. Asked before removing it."""
        return True

    @abstractmethod
    async def remove(self, reference: str) -> bool:
        """Removes a reference if it is still ours, and says whether it was."""
