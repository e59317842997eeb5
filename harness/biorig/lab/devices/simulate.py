"""Serving a simulator for other programs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from biorig.errors import Argument, BadInput
from biorig.files.formats.toml import parse_toml
from biorig.lab.core.output import output_folder
from biorig.lab.setup.bench import make_simulator
from biorig.plugin.faults import blamed


@contextmanager
def simulate(
    kind: str, options: Sequence[str] = (), *, subject: str = "S01", memory: Path | None = None
) -> Iterator[str]:
    """Gives the address. Each option is a line of [bench.simulator], such as `fnmr=0.1`."""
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
