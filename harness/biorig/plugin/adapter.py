"""An adapter puts one kind of TOE behind a few calls. The runner times out each of them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import model_validator

from biorig.method.events import Traits
from biorig.method.profile.fields import any_spelling
from biorig.method.readiness import Cures
from biorig.plugin.base import IF_SET, WIRING, Options, Plugin, Seconds
from biorig.plugin.capabilities import (
    Capability,
    DetectsAttacks,
    Enrols,
    FlagsAttacks,
    Identifies,
    Unlocks,
    Verifies,
)
from biorig.plugin.faults import BenchFault, Pause
from biorig.plugin.presenter import Presenter
from biorig.plugin.request import Request, Task
from biorig.plugin.results import (
    Decision,
    Detection,
    Enrolled,
    Higher,
    Identity,
    PadScale,
    Threshold,
    Undecided,
)
from biorig.plugin.trace import Trace

RESULTS: dict[Task, tuple[type, type]] = {
    "enrol": (Enrolled, Undecided),
    "verify": (Decision, Undecided),
    "detect": (Detection, Undecided),
}

# Flags of earlier releases. One that a half-converted adapter still sets could turn a verdict.
_RETIRED = {
    "holds_one": "inherit from Unlocks",
    "identifies": "inherit from Identifies",
    "flags_attacks": "inherit from FlagsAttacks",
    "decides_unasked": "inherit from AcceptsUnasked",
    "wants_reopening": "call `request.reopen_afterwards`",
    "waits_for_tester": "await `presenter.ask_untimed`",
}


def _refuse_retired(name: str, *_: object) -> None:
    cure = _RETIRED[name]
    raise Pause(f"an adapter's `{name}` is no longer read: {cure} instead; tell its author")


class AdapterOptions(Options):
    """The keys of [bench] that every adapter takes."""

    timeout_s: Seconds = 30  # from asking for a presentation to the TOE's decision
    device_timeout_s: Annotated[Seconds, WIRING] = 15  # to open, check, remove or close
    reopen_s: Annotated[Seconds, WIRING] = 10  # how long a failed device gets to come back


AdapterOptionsT = TypeVar("AdapterOptionsT", bound=AdapterOptions, covariant=True)


class Adapter(Plugin[AdapterOptionsT], ABC):
    """The base of adapters: what every TOE has. Further base classes say what this one can do.

    Any exception from an ATTEMPT makes it VOID. Blocking calls go through an OwnerThread. A call
    is cancelled when its time is up. A result that it still returns then stands, so an accept that
    was seen is never lost.
    """

    group = "biorig.adapters"
    schema: ClassVar[type[AdapterOptions]] = AdapterOptions
    simulated: ClassVar[bool] = False  # its results come from no real TOE
    cures: ClassVar[Cures] = Cures()  # told to a lab whose profile needs what its options rule out

    def __init__(self, options: AdapterOptionsT, presenter: Presenter[Options]) -> None:
        super().__init__(options)
        self.presenter = presenter
        self.trace = Trace()

    def configured_capabilities(self) -> Mapping[type[Capability], bool]:
        """Returns the capabilities that its options turn on or off, whatever its base classes."""
        return {}

    def can(self, capability: type[Capability]) -> bool:
        """Returns whether the TOE has a capability, by its options or else by its class."""
        return self.configured_capabilities().get(capability, isinstance(self, capability))

    @property
    def device(self) -> str | None:
        """A name for the device, by which no two processes of this machine get it at once."""
        return None

    @property
    def devices(self) -> set[str]:
        """The names of all its devices, where it has several."""
        return {self.device} if self.device else set()

    def use_address(self, address: Mapping[str, str]) -> None:
        """Takes the options that say where its simulator now serves. Called before `open`."""
        self.options = self.options.model_copy(update=address)

    async def open(self) -> Identity:
        """Reaches the device, and returns what it says of itself."""
        return Identity()

    async def close(self) -> None:
        """Lets go of the device. Also called after a failed `open`, and before opening again."""

    @abstractmethod
    async def check(self) -> None:
        """The health check. Raises unless the device answers, which makes a time-out VOID."""

    async def arm(self, request: Request) -> None:
        """Gets ready. Nobody is asked to present until this returns."""

    @classmethod
    def flaws(cls) -> Iterator[str]:
        for name in _RETIRED:
            if getattr(cls, name) is not getattr(Adapter, name):
                _refuse_retired(name)
        for capability in Capability.__subclasses__():
            needed = sorted(getattr(capability, "__abstractmethods__", ()))
            if needed and hasattr(cls, needed[0]) and not issubclass(cls, capability):
                yield f"it has `{needed[0]}`, so it must inherit from {capability.__name__}"
        if issubclass(cls, Enrols) != issubclass(cls, Verifies):
            yield "Enrols and Verifies go together"
        elif not issubclass(cls, Verifies | DetectsAttacks):
            yield "it neither Verifies nor DetectsAttacks"
        yield from super().flaws()


for _name in _RETIRED:
    setattr(Adapter, _name, property(fset=partial(_refuse_retired, _name)))


def traits_of(adapter: Adapter[Any], simulated: bool, modalities: tuple[str, ...] = ()) -> Traits:
    """Returns what the method must know of a bench with this adapter."""
    has_toe = isinstance(adapter, Capability)  # a bench with none has the default traits
    enrols = not has_toe or (adapter.can(Enrols) and adapter.can(Verifies))
    return Traits(
        simulated=simulated,
        holds_one=adapter.can(Unlocks),
        flags_attacks=adapter.can(FlagsAttacks if enrols else DetectsAttacks),
        identifies=adapter.can(Identifies),
        modalities=modalities,
        enrols=enrols,
        detects_attacks=adapter.can(DetectsAttacks),
    )


async def perform(adapter: Adapter[Any], request: Request) -> Decision | Enrolled | Undecided:
    """Calls the method that the request's task names. Raises BenchFault for a wrong result."""
    result: Decision | Detection | Enrolled | Undecided
    result = await getattr(adapter, request.task)(request)
    if not isinstance(result, RESULTS[request.task]):
        raise BenchFault("the adapter returned something other than a result")
    return result.as_decision() if isinstance(result, Detection) else result


MODE_CURES = Cures(
    enrols='take mode = "detects" out of the bench\'s table',
    detects_attacks='put mode = "detects" into the bench\'s table',
    does_both=False,
)


class ModeOptions(AdapterOptions):
    """The options of an adapter whose TOE only detects attacks if `mode` is "detects"."""

    mode: str
    threshold: Annotated[Threshold | None, IF_SET] = None  # the TOE's own, which decides nothing
    higher: Annotated[Higher, IF_SET] = "bona_fide"

    @property
    def detects(self) -> bool:
        return self.mode == "detects"

    @property
    def scale(self) -> PadScale:
        return PadScale(self.threshold, self.higher)

    @property
    def capabilities(self) -> dict[type[Capability], bool]:
        matches = not self.detects
        return {Enrols: matches, Verifies: matches, DetectsAttacks: self.detects}

    @model_validator(mode="after")
    def _higher_is_for_detection(self) -> Self:
        if self.higher == "attack" and not self.detects:
            raise ValueError('higher: it is for scores of attack detection; add mode = "detects"')
        return self


class RelayedOptions(ModeOptions):
    # It only opens or not; it says whom it found; it is told whom to check; or it matches nobody.
    mode: Annotated[Literal["unlocks", "identifies", "verifies", "detects"], any_spelling()] = (
        "unlocks"
    )
    flags_attacks: bool = False


RelayedOptionsT = TypeVar("RelayedOptionsT", bound=RelayedOptions)


class RelayedAdapter(Adapter[RelayedOptionsT], Enrols, Verifies, DetectsAttacks):
    """The base of the manual and the tooling adapter, whose options say what the TOE can do."""

    cures = MODE_CURES._replace(flags_attacks="put flags_attacks = true into the bench's table")

    def configured_capabilities(self) -> Mapping[type[Capability], bool]:
        return self.options.capabilities | {
            Unlocks: self.options.mode == "unlocks",
            Identifies: self.options.mode == "identifies",
            FlagsAttacks: self.options.flags_attacks,
        }
