"""For a TOE whose early or late accepts an adapter comes across, and must not take for a result."""

from biorig.plugin.adapter import Adapter, AdapterOptionsT


class OverhearingAdapter(Adapter[AdapterOptionsT]):
    decides_unasked = True
    _has_overheard = False

    def overhear_accept(self) -> None:
        self._has_overheard = True

    async def has_accepted(self, beyond_one: bool) -> bool:
        """A sample that stays is accepted again and again, so one accept explains them all."""
        has_overheard, self._has_overheard = self._has_overheard, False
        return has_overheard and not beyond_one
