"""Using devices outside an evaluation: finding, probing, capturing and simulating."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, contextmanager, nullcontext, suppress
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from threading import Thread
from typing import Any, Protocol, cast

from msgspec import Struct

from biorig.errors import Argument, BadInput, BiorigError, CannotWork
from biorig.files.evaluation import read_evaluation
from biorig.files.formats.text import MIB, read_bytes
from biorig.files.formats.toml import parse_toml, validate
from biorig.lab.core.output import output_folder, write_whole
from biorig.lab.run.connect import connect
from biorig.lab.setup.bench import make_simulator, plugin, wire
from biorig.plugin import Adapter, Finder, Found, Identity, Imager, Sample, Trace, Undecided
from biorig.plugin.adapter import RelayedAdapter
from biorig.plugin.base import find
from biorig.plugin.faults import blamed
from biorig.plugin.sample import checked_sample
from biorig.runner.bench import CLOSE_GRACE_S, Bench, describe
from biorig.runner.control import Control
from biorig.runner.watchdog import Interrupted, TimedOut, Watchdog
from biorig.store import claims

PATIENCE_S = 15  # for all the finders, which work side by side

MAX_CAPTURE_BYTES = 128 * MIB
DEVICE_TIMEOUT_S = 15
MAX_TIMEOUT_S = 86_400


class Device(Struct, frozen=True):
    kind: str  # the finder's name, such as ports
    address: str | None  # None where something keeps devices of this kind from being found
    description: str
    adapters: tuple[str, ...]
    problem: str | None


class Probe(Struct, frozen=True):
    adapter: str
    simulated: bool
    facts: dict[str, str]
    room: int | None
    healthy: bool
    problem: str | None
    has_device: bool = True  # otherwise a person works the TOE, and there is no health check


class CaptureReader(Protocol):
    """The Android adapter, which can read what was saved from a phone's log and dumps."""

    @staticmethod
    def read_capture(text: str, user: int) -> dict[str, Any]:
        """Raises ValueError, with the cure, if the text holds nothing that it knows."""


def attached(patience_s: float = PATIENCE_S) -> dict[str, list[Device]]:
    """Returns what is attached, by kind. Nothing is sent to any device."""
    searches: dict[str, Future[list[Device]]] = {}
    for point in sorted(entry_points(group=Finder.group), key=lambda point: point.name):
        searches[point.name] = Future()
        # A daemon, so that one that hangs does not keep the program alive.
        Thread(target=_search, args=(point, searches[point.name]), daemon=True).start()
    wait(searches.values(), patience_s)
    hung = f"no answer within {patience_s:g} s; unplug such devices one by one to find the cause"
    return {
        kind: search.result() if search.done() else [_device(kind, _failed(hung))]
        for kind, search in searches.items()
    }


def _search(point: EntryPoint, search: Future[list[Device]]) -> None:
    try:
        finder = point.load()
        search.set_result([_device(point.name, found) for found in finder(finder.schema()).find()])
    except BaseException as error:
        cause = str(error)
        if not isinstance(error, BiorigError):
            cause = f"{type(error).__name__}: {error}; install its package again"
        search.set_result([_device(point.name, _failed(cause))])


def _failed(problem: str) -> Found:
    return Found(None, "the search failed", problem=problem)


def _device(kind: str, found: Found) -> Device:
    """Returns a found device with text that cannot steer a terminal, since it names itself."""
    return Device(
        kind,
        found.address and describe(found.address),
        describe(found.description),
        tuple(found.adapters),
        found.problem and describe(found.problem),
    )


async def probe(file: str | Path, control: Control | None = None) -> Probe:
    """Opens the bench of an evaluation file, and makes the health check. Nothing is stored."""
    path = Path(file)
    wiring = wire(read_evaluation(path).bench, path)
    bench, problem = Bench(wiring.adapter, control or Control()), None
    has_device = not isinstance(wiring.adapter, RelayedAdapter)
    async with AsyncExitStack() as stack:
        connect(stack, bench, wiring, None)
        identity = await bench.open()
        try:
            if has_device:
                await bench.check()
        except BiorigError as error:
            problem = describe(error)
    told = {**identity.facts, **identity.details}
    facts = {describe(name): describe(fact) for name, fact in told.items()}
    simulated = wiring.traits.simulated or bool(identity.simulated)
    name = wiring.frozen["adapter"]
    return Probe(name, simulated, facts, identity.room, not problem, problem, has_device)


def read_capture(file: str | Path, user: int = 0) -> dict[str, Any]:
    """Returns what the android adapter sees in a saved capture, for that Android user."""
    data = read_bytes(Path(file), MAX_CAPTURE_BYTES)
    reader = cast(CaptureReader, find(Adapter, "android"))
    try:
        return reader.read_capture(data.decode(errors="replace"), user)  # a log holds any bytes
    except ValueError as error:
        raise BadInput(f"{file}: {error}") from None


async def capture(
    adapter: str,
    out: str | Path,
    options: Sequence[str] = (),
    *,
    timeout_s: float = 30,
    control: Control | None = None,
    on_ready: Callable[[], None] = lambda: None,
) -> Identity:
    """Writes one sample to a file. Each option is a key of [bench], such as `source=0`."""
    if not 0 < timeout_s <= MAX_TIMEOUT_S:
        raise BadInput(
            f"give a number of seconds above 0 and up to {MAX_TIMEOUT_S}", field="timeout_s"
        )
    imager_class = plugin(Imager, adapter, "ADAPTER")
    file = _sample_file(Path(out), imager_class.media_type)
    imager = imager_class(validate(imager_class.schema, _table(options), Path("options")), Trace())
    watchdog = Watchdog(control or Control(), DEVICE_TIMEOUT_S)

    async def close() -> None:
        with suppress(BiorigError):
            await watchdog.call(imager.close(), DEVICE_TIMEOUT_S, CLOSE_GRACE_S)

    async with AsyncExitStack() as stack:
        if device := imager.device:
            stack.enter_context(claims.claim_device(device))
        stack.push_async_callback(close)
        silence = "the device did not answer in time; check its power and cable"
        try:
            identity = await watchdog.call(imager.open(), DEVICE_TIMEOUT_S, grace=0)
            await watchdog.call(imager.arm(), DEVICE_TIMEOUT_S, grace=0)
            on_ready()
            silence = f"no picture came in {timeout_s:g} s; present sooner, or allow more time"
            picture = await watchdog.call(imager.capture(), timeout_s, CLOSE_GRACE_S)
        except TimedOut:
            raise CannotWork(silence) from None
        except Interrupted as stop:
            raise CannotWork(f"no picture was taken: {stop}") from None
        if isinstance(picture, Undecided):
            raise CannotWork(f"no picture was taken: {describe(picture.reason)}; try again")
        write_whole(file, checked_sample(picture).data)
    return identity


def _sample_file(file: Path, media_type: str) -> Path:
    """Returns the file to write, which is checked before anyone is asked to present."""
    suffix = Sample(b"", media_type).suffix
    if file.suffix.lower() != suffix or file.is_dir():
        raise BadInput(
            f"{file}: the sample is {media_type}; give a name that ends in {suffix}", field="out"
        )
    with output_folder(file.parent):
        return file


def _table(options: Sequence[str]) -> dict[str, Any]:
    """Returns options as a table. A value that is no TOML is text, whose quotes a shell took."""
    table = {}
    for option in options:
        key, equals, value = (part.strip() for part in option.partition("="))
        if not equals or not key.isidentifier():  # it is not shown, since it may be a secret
            raise BadInput("write KEY=VALUE, such as source=0", field="options")
        if key in table:
            raise BadInput(f"{key} is given twice; keep one", field="options")
        try:
            table[key] = parse_toml(f"value = {value}")["value"]
        except ValueError:
            table[key] = value
    return table


@contextmanager
def simulate(
    kind: str, options: Sequence[str] = (), *, subject: str = "S01", memory: Path | None = None
) -> Iterator[str]:
    """Serves a simulator, and gives its address. An option is such as `fnmr=0.1`."""
    try:
        table = parse_toml("\n".join(options))
    except ValueError as error:
        raise BadInput(
            f"{error}; write key=value, with quotes around text", field="options"
        ) from None
    simulator = make_simulator(kind, table, Path("options"))
    try:
        simulator.check_plan([subject], [])
    except ValueError as error:
        raise BadInput(
            Argument("options"), " does not fit ", Argument("subject"), f": {error}"
        ) from None
    with blamed("the simulator"), output_folder(memory) if memory else nullcontext():
        simulator.start(memory)
    try:
        with blamed("the simulator"):
            simulator.play(subject)
            address = simulator.address
        yield address
    finally:
        with blamed("the simulator"):
            simulator.stop()
