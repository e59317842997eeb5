"""One 1:1 decision, made so that no stale frame can pass for it.

The module is asked in both of its ways. A search's reply names the slot. A compare's reply has
another shape, so it shows up a search reply that was stale, and it has the score of a reject.
"""

from biorig_drivers.ef01.frames import Restarted
from biorig_drivers.ef01.link import OutOfStep, Refused
from biorig_drivers.ef01.module import PROBE, Comparison, Module
from biorig_drivers.serial_port import LinkError

_TWO_ANSWERS = "the module gave two answers for one presentation"


class Verification:
    """Compares the PROBE buffer with a slot that was loaded into the REFERENCE buffer."""

    def __init__(self, module: Module, slot: int) -> None:
        self._module = module
        self._slot = slot
        # The decision while nothing speaks against it, for a caller who cannot wait for `run`.
        self.standing: Comparison | None = None
        self.is_split = False  # search and compare differ, each time that they are asked
        self.link_failed = False

    def run(self) -> Comparison:
        self.standing = searched = self._search()
        compared = self._witness()
        if compared is None:
            return searched
        if compared.matched == searched.matched:
            # The search's score is the one to keep, unless it has none or may be an old one.
            return searched if searched.matched and not self.link_failed else compared
        self.standing = None
        return self._settle(searched, compared)

    def _search(self) -> Comparison:
        hit = self._module.search(PROBE, self._slot, 1)
        return Comparison(hit is not None, hit.score if hit else None)

    def _witness(self) -> Comparison | None:
        """Compares, as a check. None if the link fails with no sign of a second answer."""
        for _ in range(2):
            try:
                if self.link_failed:
                    self._module.discard_input()
                return self._module.compare()
            except (LinkError, Refused) as failure:
                self.link_failed = True
                if isinstance(failure, Restarted):
                    break  # its buffers are empty, so it could only say no
                if isinstance(failure, OutOfStep):
                    self.standing = None
        if self.standing is None:
            raise OutOfStep(_TWO_ANSWERS)
        return None

    def _settle(self, searched: Comparison, compared: Comparison) -> Comparison:
        """Asks both again.

        If the answers repeat, their thresholds differ and the accept is real.
        """
        try:
            self.is_split = (self._search(), self._module.compare()) == (searched, compared)
        except (LinkError, Refused) as failure:
            # Never the TOE's ERROR: it may have accepted.
            raise OutOfStep(_TWO_ANSWERS) from failure
        if not self.is_split:
            raise OutOfStep(_TWO_ANSWERS)
        return searched if searched.matched else compared
