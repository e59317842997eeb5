"""What a TOE can do. An adapter names each of its capabilities as a base class."""

from abc import ABC, abstractmethod

from biorig.method.profile.fusion import Fusion
from biorig.plugin.request import Request
from biorig.plugin.results import Decision, Detection, Enrolled, Undecided


class Capability:
    """The base of all capabilities."""


class Enrols(Capability, ABC):
    """The TOE makes references. `template` is the one that `Enrolled` gave the host, if any."""

    @abstractmethod
    async def enrol(self, request: Request) -> Enrolled | Undecided:
        """Waits for the presentation, and makes a reference of it."""

    async def holds(self, reference: str, template: bytes | None) -> bool:
        """Returns whether the TOE still has a reference, or True if that cannot be known."""
        return True

    async def was_lost(self, reference: str, owner: str) -> bool:
        """Asks the tester whether that SUBJECT's reference is gone, if only they can tell.

        It is called before a reference's first use in a sitting that may forget lost ones.
        """
        return False

    @abstractmethod
    async def remove(self, reference: str, template: bytes | None) -> bool:
        """Removes a reference if it is still ours, and returns whether it was."""


class Verifies(Capability, ABC):
    """The TOE compares a presentation with the reference that is claimed."""

    @abstractmethod
    async def verify(self, request: Request) -> Decision | Undecided:
        """Waits for the presentation, and returns the decision about `request.reference`."""


class Identifies(Verifies):
    """The TOE takes no claim: it searches all its references, and says which one matched.

    `verify` sets `as_somebody_else` where that is not `request.reference`.
    """


class Unlocks(Verifies):
    """The TOE cannot say which reference matched, so it gets one at a time."""


def way_of_verifying(
    takes_claim: bool, tells_who: bool, holds_one: bool
) -> dict[type[Capability], bool]:
    """Returns which of Unlocks and Identifies a TOE has, where its options decide."""
    unlocks = holds_one or not (takes_claim or tells_who)
    return {Unlocks: unlocks, Identifies: not (unlocks or takes_claim)}


class FlagsAttacks(Capability):
    """The TOE says when it takes a presentation for an attack: `verify` sets `attack_detected`."""


class DetectsAttacks(Capability, ABC):
    """The TOE tells bona fide presentations from attacks, with no reference."""

    @abstractmethod
    async def detect(self, request: Request) -> Detection | Undecided:
        """Waits for the presentation, and returns what the TOE takes it for."""


class AcceptsUnasked(Capability, ABC):
    """The TOE can accept somebody between ATTEMPTs."""

    @abstractmethod
    async def has_accepted(self, beyond_one: bool) -> bool:
        """Returns whether it has accepted anybody since this was last asked, as it is after `arm`.

        With `beyond_one`, the last ATTEMPT accounts for one accept, which is left out.
        """


class Fuses(Capability, ABC):
    """The TOE has several modalities, and gives each one's result as a `Part`."""

    @property
    @abstractmethod
    def fusion(self) -> Fusion:
        """Its subsystems and how they are fused, which is frozen in the journal."""


class RemembersAccepts(AcceptsUnasked):
    """For a TOE with no count of accepts: remembers the early or late ones that it gives."""

    _has_accepted = False

    def remember_accept(self) -> None:
        self._has_accepted = True

    async def has_accepted(self, beyond_one: bool) -> bool:
        """Tells of them once. A sample that stays is accepted repeatedly, so one explains all."""
        has_accepted, self._has_accepted = self._has_accepted, False
        return has_accepted and not beyond_one
