"""Evaluations for a server that opens on simulated benches."""

import asyncio
from pathlib import Path

from biorig.lab.demo import JOB
from biorig.runner.control import SittingOptions
from biorig.runner.recorder import now
from biorig.server import commands, documents
from biorig.server.auth import FIRST_ADMIN, Caller
from biorig.server.server import Server
from biorig.store.tokens import Access

CONFIG = Path(__file__).with_name("demo.toml")

# For each bench: the TOE, the profile, and the size of the crew.
_WORK = {
    "desk": ("Simulated lock, tested by hand", "fingerprint-example", 12),
    "sound-lock": ("Simulated sound lock", "fingerprint-example", 12),
    "weak-lock": ("Simulated weak lock", "fingerprint-example", 12),
    "remote": ("Simulated identity service", "remote-identity", 35),
}


async def begin(server: Server) -> None:
    """Starts one on each bench, in the name of the admin, whom the printed link signs in."""
    admin, stamp = Caller(FIRST_ADMIN, Access.ADMIN, ""), f"{now():%Y%m%d-%H%M%S}"
    for bench, (toe, profile, size) in _WORK.items():
        id_ = f"demo-{bench}-{stamp}"
        crew = "\n".join(["id", *(f"S{number:02}" for number in range(1, size + 1))])
        keys = {"id": id_, "level": "substantial", "toe": {"name": toe}, "job": JOB}
        given = documents.Documents(profile, crew.encode(), keys=keys)
        await asyncio.to_thread(
            documents.create, server.store, server.config, bench, given, admin.actor
        )
        await commands.start(server, await server.find(id_), admin.actor, SittingOptions())
