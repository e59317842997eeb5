"""What is attached to this machine, and whether an evaluation's bench answers."""

from concurrent.futures import Future, wait
from contextlib import AsyncExitStack
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from threading import Thread

from msgspec import Struct

from biorig.errors import BiorigError
from biorig.files.evaluation import read_evaluation
from biorig.lab.run.connect import connect
from biorig.lab.setup.bench import wire
from biorig.plugin import Finder, Found
from biorig.runner.bench.bench import Bench, describe
from biorig.runner.control import Control

PATIENCE_S = 15  # for all the finders, which work side by side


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


def attached(patience_s: float = PATIENCE_S) -> dict[str, list[Device]]:
    """By kind. Nothing is sent to any device."""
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
    """A device names itself, so its text must not be able to rewrite a terminal."""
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
    async with AsyncExitStack() as stack:
        connect(stack, bench, wiring, None)
        identity = await bench.open()
        try:
            await bench.check()
        except BiorigError as error:
            problem = describe(error)
    facts = {describe(name): describe(fact) for name, fact in identity.facts.items()}
    simulated = wiring.traits.simulated or bool(identity.simulated)
    return Probe(wiring.frozen["adapter"], simulated, facts, identity.room, not problem, problem)
