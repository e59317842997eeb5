"""The starting files, run against the simulator to a report."""

import tempfile
from dataclasses import replace
from pathlib import Path

from biorig.files.job import JobTable
from biorig.lab.core.reasons import actor
from biorig.lab.core.stored import Evaluations
from biorig.lab.reports.draft import report
from biorig.lab.run.sitting import Listener, run
from biorig.lab.setup.load import load
from biorig.lab.setup.templates import init
from biorig.method.status import Status
from biorig.runner.control import Control
from biorig.runner.recorder import now

JOB = {"customer": "Demonstration customer", "order": "DEMO-1", "declared": {"frr": 0.05}}


async def demo(
    evaluations: Evaluations,
    out: str | Path | None,
    control: Control | None,
    listener: Listener | None,
) -> tuple[Status, Path]:
    """Runs the demo. Returns its status, and the path of its report's page."""
    id_ = f"demo-{now():%Y%m%d-%H%M%S-%f}"[:-3]
    with tempfile.TemporaryDirectory() as folder:
        setup = load(init(folder)[0])
        file = setup.file.model_copy(update={"id": id_, "job": JobTable.model_validate(JOB)})
        status = await run(
            evaluations, replace(setup, file=file), actor("demo", "tester"), None, control, listener
        )
    return status, report(evaluations[id_], out or evaluations.store.folder / "reports" / id_)
