"""Evaluations for a server that opens on simulated benches."""

import asyncio
from pathlib import Path

from harness.lab.server import documents, steering
from harness.lab.server.access import Access, Caller
from harness.lab.server.lab import Lab
from harness.lab.server.sessions import FIRST_ADMIN
from harness.runner.recorder import now

CONFIG = Path(__file__).with_name("demo.toml")

_CREW = "\n".join(["id", *(f"S{number:02}" for number in range(1, 13))]).encode()


async def begin(lab: Lab) -> None:
    """One on each bench. The sittings are those of the admin, whom the printed link signs in."""
    admin, stamp = Caller(FIRST_ADMIN, Access.ADMIN, ""), f"{now():%Y%m%d-%H%M%S}"
    for bench in lab.config.benches:
        id_, toe = f"demo-{bench}-{stamp}", {"name": f"Simulated EF01 module ({bench})"}
        keys = {"id": id_, "level": "substantial", "toe": toe}
        given = documents.Documents("fingerprint-example", _CREW, keys=keys)
        await asyncio.to_thread(documents.create, lab.store, lab.config, bench, given, admin.actor)
        await steering.start(lab, await lab.known(id_), admin, steering.Wishes())
