"""Remembers the early or late accepts that an adapter comes across, which are no result."""

from biorig.plugin import AcceptsUnasked


class RemembersAccepts(AcceptsUnasked):
    """For a TOE that has no count of accepts to ask for."""

    _has_accepted = False

    def remember_accept(self) -> None:
        self._has_accepted = True

    async def has_accepted(self, beyond_one: bool) -> bool:
        """Tells of them once. A sample that stays is accepted repeatedly, so one explains all."""
        has_accepted, self._has_accepted = self._has_accepted, False
        return has_accepted and not beyond_one
