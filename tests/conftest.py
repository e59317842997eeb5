import os
import socket
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.lab import ROOT, LabFolder

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def no_adb_server_of_the_user():
    with socket.socket() as closed, pytest.MonkeyPatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        patch.setenv("ANDROID_ADB_SERVER_PORT", str(closed.getsockname()[1]))
        patch.delenv("ADB_SERVER_SOCKET", raising=False)
        yield


@pytest.fixture
def lab(tmp_path):
    return LabFolder(tmp_path)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Takes `adapters={"name": "module:Class"}` and the like. Commands find them too."""

    def install(package, **groups):
        (info := tmp_path / f"site/{package}-1.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: {package}\nVersion: 1\n")
        with (info / "entry_points.txt").open("w") as points:
            for group, names in groups.items():
                print(f"[biorig.{group}]", *map(" = ".join, names.items()), sep="\n", file=points)
        monkeypatch.syspath_prepend(info.parent)
        monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(info.parent), str(ROOT)]))
        return info.parent

    return install


@pytest.fixture
def lacking():
    """Skips a test that the machine cannot run, except in CI."""

    def skip_or_fail(what):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")

    return skip_or_fail


@pytest.fixture
def shared(lacking) -> Path:
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        lacking("the shared data beside the checkout")
    return folder
