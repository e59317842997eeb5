"""examples/adapter, as its author would use it: installed, and away from our settings."""

import os
import shutil
import subprocess
import sys

from biorig.testing import CHECKS
from tests.support.lab import ROOT


def test_it_installs_keeps_the_contract_and_runs_an_evaluation(lab):
    package, site = lab.folder / "package", lab.folder / "site"
    shutil.copytree(ROOT / "examples/adapter", package)
    offline = "--no-index", "--no-deps", "--no-build-isolation"
    install = sys.executable, "-m", "pip", "install", "--quiet", *offline, "--target", site, package
    subprocess.run(install, check=True)
    for source in package.glob("turnstile_*.py"):
        source.unlink()

    env = os.environ | {"PYTHONPATH": str(site), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    pytest = sys.executable, "-m", "pytest"
    tested = subprocess.run(pytest, cwd=package, env=env, capture_output=True, text=True)
    assert f" {len(CHECKS)} passed" in tested.stdout, tested.stdout
    done = lab.cli("run", package / "evaluation.toml", env=env)
    assert done.returncode == 0, done.stderr
    assert "SIMULATED" in done.stdout
