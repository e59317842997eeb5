"""Rates, reports and audits. Each is worked out in another process."""

from harness.api.routing import Id, Routes, TheLab
from harness.lab import audit
from harness.lab.audit import Audit
from harness.lab.server.access import Right

routes = Routes("reports", "/evaluations/{id}")


@routes("GET /audit", Right.READ)
async def verify(lab: TheLab, id_: Id) -> Audit:
    """Checks the journal's chain, and derives the verdicts again."""
    return await lab.workers.run(audit.verify, id_, lab.store.location)
