"""This evaluation's templates, in a module's flash that others may also use.

A reference is a slot and a digest of what was stored there. A slot alone proves nothing: over
weeks the module may be wiped, lent out or swapped.
"""

from hashlib import sha256

from biorig.plugin import BenchFault, Pause
from biorig_drivers.ef01.module import PROBE, REFERENCE, Module


def slot_of(reference: str) -> int:
    return int(reference.partition(":")[0])


class Library:
    """The module's slots. All of its calls block."""

    def __init__(self, module: Module, capacity: int) -> None:
        self._module = module
        self._capacity = capacity

    def free_slots(self) -> list[int]:
        occupied = self._module.occupied(self._capacity)
        return [slot for slot in range(self._capacity) if slot not in occupied]

    def vacancy(self) -> int:
        """Returns a slot that both the bitmap and a try at loading it show to be empty."""
        if not (free := self.free_slots()):
            raise Pause("the module's library is full; free a slot with the vendor's tool")
        if self._module.load(REFERENCE, free[0]):
            raise BenchFault("the module lists a slot as free that holds a template")
        return free[0]

    def reference(self, slot: int, buffer: int = PROBE) -> str:
        """Returns the reference that the template in a buffer has once it lies in that slot."""
        return f"{slot}:{sha256(self._module.template(buffer)).hexdigest()[:32]}"

    def store(self, announced: str) -> str:
        """Stores the PROBE buffer. Flash may give back other bytes, but the same ones each time."""
        slot = slot_of(announced)
        self._module.store(PROBE, slot)
        stored = self._read_back(slot)
        if not stored or (stored != announced and stored != self._read_back(slot)):
            raise BenchFault("the module did not give back the template that it stored")
        return stored

    def load(self, reference: str) -> bool:
        """Loads a reference into the REFERENCE buffer, and says whether it is still ours.

        A denial is read twice, since a transfer can lose a whole frame unnoticed.
        """
        return any(self._read_back(slot_of(reference)) == reference for _ in range(2))

    def remove(self, reference: str) -> bool:
        if not self.load(reference):
            return False
        self._module.delete(slot_of(reference))
        if self._module.load(REFERENCE, slot_of(reference)):
            raise BenchFault("the module did not delete the template")
        return True

    def _read_back(self, slot: int) -> str | None:
        return self.reference(slot, REFERENCE) if self._module.load(REFERENCE, slot) else None
