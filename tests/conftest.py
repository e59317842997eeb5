import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.lab import ROOT, Lab

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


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
