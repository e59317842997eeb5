import socket

import pytest

from biorig.testing import CHECKS
from tests.adapters.android.bench import app, liveness_app, phone, rig
from tests.support.lab import ROOT, open_lab
from tests.support.soak import soak

pytestmark = pytest.mark.usefixtures("adb")
BOTH = pytest.mark.parametrize("bench", [phone, app])


@pytest.mark.parametrize("bench", [phone, app, liveness_app])
@pytest.mark.parametrize("check", CHECKS)
def test_contract(check, bench):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        absent = {"serial": f"127.0.0.1:{closed.getsockname()[1]}"}
        check(rig(bench(), absent=absent, settle_s=0.1))


async def test_the_apps_example(lab):
    status = await open_lab(lab.store).run(ROOT / "examples/android-app/evaluation.toml")
    assert (status.verdict, status.simulated) == ("PASS", True)


def test_the_example_ends_without_a_complaint(lab):
    ran = lab.cli("run", ROOT / "examples/android/evaluation.toml")
    assert (ran.returncode, "SIMULATED" in ran.stdout) == (0, True), ran.stderr
    assert "Exception" not in ran.stderr


@BOTH
@pytest.mark.soak
async def test_a_bad_link_changes_no_result(tmp_path, bench):
    faults = {"noise": 0.04, "cut": 0.06, "stall": 0.01, "stale": 0.1, "unplug": 0.5, "delay_s": 5}
    simulator = {"fta": 0.02, "fnmr": 0.2, "fmr": 0.2, "faults": faults}
    await soak(tmp_path, bench(simulator, reply_timeout_s=1), voids_per_trial=1, everyday=3)
