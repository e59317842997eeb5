"""The base of the bundled simulators: people who present, seeded faults, and serving."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler
from itertools import count
from random import Random
from socketserver import ThreadingTCPServer
from threading import Event, Thread
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import Field

from biorig.plugin import Cue, Options, Place, Presentation, Role, Seconds, Simulator
from biorig_simulators.population import (
    Population,
    PopulationOptions,
    SimulatedSample,
    digest,
    place_of,
)

PLAY_S = 0.5  # how long a SUBJECT who plays on alone touches, and then stays away
POLL_S = 0.01  # between a server's looks at whether it is to stop

Parts = Iterable[bytes | float]  # what to send, and the seconds to wait in between


class Touch(NamedTuple):
    sample: SimulatedSample | None  # None if it is of no use
    fault: str | None
    random: Random  # for the particulars of the fault


class Faults(Options):
    """The chances of faults. A simulator adds a field for each of its own."""

    delay_s: Seconds = 2.2  # of whatever comes late

    def draw(self, random: Random) -> str | None:
        """Returns the fault, if any, that strikes a presentation."""
        for kind, chance in self:
            if kind not in ("delay_s", "reply") and chance and random.random() < chance:
                return kind
        return None

    def spoil(self, touch: Touch, reply: bytes, at: int, **other_ways: Parts) -> Parts:
        """Returns what is sent in place of a reply. A fault that has no way here loses it."""
        ways: dict[str, Parts] = {
            "noise": [touch.random.randbytes(touch.random.randint(1, 12)) + reply],
            "cut": [reply[:at]],
            "gap": [reply[:at], self.delay_s, reply[at:]],
            "late": [self.delay_s, reply],
        }
        return (ways | other_ways).get(touch.fault or "", [])


class ReplyFaults(Faults):
    """For a device that sends several replies to a presentation, of which a fault strikes one."""

    reply: Annotated[int, Field(ge=1)] | None = None  # which, from 1; left out, it is drawn


PopulationOptionsT = TypeVar("PopulationOptionsT", bound=PopulationOptions, covariant=True)


class PopulatedSimulator(Simulator[PopulationOptionsT]):
    """A device before a seeded population. `stop` ends all that `start` put on `running`."""

    _address: str

    def __init__(self, options: PopulationOptionsT) -> None:
        super().__init__(options)
        self.population = Population(options)
        self.stopping = Event()
        self.running = ExitStack()
        self._attempt: object = None
        self._touches = 0  # in that ATTEMPT

    def frozen(self) -> dict[str, Any]:
        return super().frozen() | self.population.frozen()

    def check_plan(self, ids: Sequence[str], species: Sequence[str]) -> None:
        self.population.check_plan(ids, species)

    @property
    def address(self) -> str:
        return self._address

    def stop(self) -> None:
        self.stopping.set()
        self.running.close()

    def listen(self, handler: Callable[..., Any], *, stop_waits: bool = False) -> str:
        """Serves each client on a thread, until `stop`. Returns the host and port, on loopback."""
        server = self.running.enter_context(ThreadingTCPServer(("127.0.0.1", 0), handler))
        server.daemon_threads = not stop_waits
        Thread(target=server.serve_forever, args=[POLL_S], name="biorig-sim", daemon=True).start()
        self.running.callback(server.shutdown)
        return f"127.0.0.1:{server.server_address[1]}"

    def listen_for_http(
        self, respond: Callable[[BaseHTTPRequestHandler], Parts], *, stop_waits: bool = False
    ) -> str:
        """Serves HTTP, and returns the URL. `respond` gives raw bytes, which a fault can spoil."""
        send = self.send

        class Handler(BaseHTTPRequestHandler):
            timeout = 5  # for a client that neither asks nor reads
            disable_nagle_algorithm = True

            def do_GET(self) -> None:
                with suppress(OSError):  # the client has gone, or this machine's disk is full
                    send(respond(self), self.wfile.write)

            do_POST = do_DELETE = do_GET  # noqa: N815

            def log_message(self, format: str, *args: Any) -> None:  # noqa: A002
                """Logs nothing, since a request's line may hold a password."""

        return f"http://{self.listen(Handler, stop_waits=stop_waits)}"

    def touch(self, cue: Cue, faults: Faults) -> Touch:
        """Draws the sample and the fault of one presentation. Call it once for each."""
        attempt = *place_of(cue), cue.voids
        self._touches = self._touches + 1 if attempt == self._attempt else 1
        self._attempt = attempt
        # With the VOIDs in the seed, a fault does not recur for ever at one place.
        random = Random(digest(self.options.seed, attempt, self._touches))
        return Touch(self.population.sample(cue, self._touches), faults.draw(random), random)

    def send(self, parts: Parts, write: Callable[[bytes], object]) -> None:
        """Writes each part that is bytes, and waits for each that is seconds."""
        for part in parts:
            if isinstance(part, bytes):
                write(part)
            elif self.stopping.wait(part):
                return

    def play(self, subject: str) -> None:
        def keep_playing() -> None:
            for _ in self.playing(subject):
                if self.stopping.wait(PLAY_S):
                    return

        Thread(target=keep_playing, name="biorig-player", daemon=True).start()

    def playing(self, subject: str) -> Iterator[None]:
        """Has a SUBJECT touch and lift for ever, one or the other at each step."""
        for trial in count(1):
            place = Place("", "", subject, Role.TRIAL, trial, 1)
            self.present(Cue(place, Presentation.MATED, "fingerprint", None, "", trial, 1, 0))
            yield
            self.lift()
            yield
