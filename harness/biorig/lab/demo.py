"""The starting files, run against the simulator to a report."""

import tempfile
from pathlib import Path

from biorig.lab.core.reasons import actor
from biorig.lab.core.stored import Evaluations
from biorig.lab.reports.draft import report
from biorig.lab.run.sitting import Listener, run
from biorig.lab.setup.load import load
from biorig.lab.setup.templates import init
from biorig.method.status import Status
from biorig.runner.control import Control
from biorig.runner.recorder import now

_JOB = {
    'customer = ""': 'customer = "Demonstration customer"',
    'order = ""': 'order = "DEMO-1"',
    "# frr = 0.01": "frr = 0.01",
}


async def demo(
    evaluations: Evaluations,
    out: str | Path | None,
    control: Control | None,
    listener: Listener | None,
) -> tuple[Status, Path]:
    """Runs the demo. Returns its status, and the path of its report's page."""
    id_ = f"demo-{now():%Y%m%d-%H%M%S-%f}"[:-3]
    with tempfile.TemporaryDirectory() as folder:
        file = init(folder)[0]
        text = file.read_text("utf-8")
        for blank, filled in (_JOB | {"first-evaluation": id_}).items():
            text = text.replace(blank, filled)
        file.write_text(text, "utf-8")
        status = await run(
            evaluations, load(file), actor("demo", "tester"), None, control, listener
        )
    return status, report(evaluations[id_], out or evaluations.store.folder / "reports" / id_)
