"""The starting files, run against the simulator to a report."""

import tempfile
from pathlib import Path

from biorig.lab import DEFAULT_STORE
from biorig.lab.reports.draft import report
from biorig.lab.run.sitting import Control, Listener, run
from biorig.lab.setup.templates import init
from biorig.method.status import Status
from biorig.runner.recorder import now
from biorig.store.store import Store, StoreLike


async def demo(
    store: StoreLike = DEFAULT_STORE,
    out: str | Path | None = None,
    *,
    control: Control | None = None,
    listener: Listener | None = None,
) -> tuple[Status, Path]:
    """Returns the status, and the report's path."""
    id_ = f"demo-{now():%Y%m%d-%H%M%S-%f}"[:-3]
    with tempfile.TemporaryDirectory() as folder:
        file = init(folder)[0]
        file.write_text(file.read_text("utf-8").replace("first-evaluation", id_), "utf-8")
        status = await run(file, store, by="demo", control=control, listener=listener)
    return status, report(id_, store, out=out or Store(store).folder / "reports" / id_)
