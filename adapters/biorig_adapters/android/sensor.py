"""A phone's fingerprint or face service, as its dumps and log lines show it."""

from typing import Any

from biorig.plugin import BenchFault
from biorig_adapters.android.base import PhoneAdapter
from biorig_drivers.android.logcat import Event, Kind
from biorig_drivers.android.phone import SensorState

MAX_EVENTS = 10_000  # of the log, in one ATTEMPT

_ENDS_LISTENING = {Kind.ACCEPT, Kind.ERROR, Kind.LOCKOUT, Kind.REFUSED}


class Sensor:
    """One modality of one user, for as long as the phone is open."""

    def __init__(self, adapter: PhoneAdapter[Any], modality: str, user: int) -> None:
        self._adapter = adapter
        self.modality = modality
        self.user = user
        self.events: list[Event] = []
        self._logged_listening = False

    def note(self, event: Event) -> None:
        if event.modality not in (None, self.modality):
            return
        code = "" if event.code is None else f" {event.code}"
        self._adapter.trace(f"log: {event.kind}{code}{' (vendor line)' * event.from_hal}")
        if len(self.events) < MAX_EVENTS or event.kind is Kind.ACCEPT:
            self.events.append(event)
        if event.kind is Kind.LISTENING:
            self._logged_listening = True
        elif event.kind in _ENDS_LISTENING or (event.kind, self.modality) == (Kind.REJECT, "face"):
            self._logged_listening = False

    async def read(self) -> SensorState | None:
        """Returns the service's state. Before Android 12, only the log says whether it listens."""
        state = await self._adapter.phone.sensor(self.modality, self.user)
        if state and state.listening is None:
            return state._replace(listening=self._logged_listening)
        return state

    async def state(self) -> SensorState:
        if state := await self.read():
            return state
        raise BenchFault(
            f"the phone has no {self.modality} service that can be read; check `modality`, or use "
            "the manual adapter if its maker has put in a service of its own"
        )

    async def new_accepts(self) -> int:
        """Counts accepts since the last call by any program: the count is noted on the phone."""
        accepts = (await self.state()).counters.accept
        noted = await self._adapter.phone.swap_note(f"{self.modality}.{self.user}", accepts)
        # The phone's restart wipes both, and that of its service only the count.
        return accepts - noted if noted <= accepts else accepts
