import os

import pytest

from tests.api.served import Served
from tests.store.databases import PostgresLab, postgres

__all__ = ["postgres"]


@pytest.fixture
def lab(lab, request):
    """With API_STORE=postgresql, every test here is on that database."""
    return _on(os.environ.get("API_STORE", "sqlite"), lab, request)


@pytest.fixture
async def serve(lab):
    """Serves the lab's store in this process, on a real port."""
    servers = []

    async def start(benches=None, on=lab, **config):
        servers.append(server := Served(on))
        return await server.start(benches, **config)

    yield start
    for server in servers:
        await server.stop()


@pytest.fixture(params=["sqlite", "postgresql"])
def either_lab(request, lab):
    return _on(request.param, lab, request)


def _on(database, lab, request):
    if database == "sqlite":
        return lab
    return PostgresLab(lab.folder, request.getfixturevalue("postgres").new_database())
