"""The contract suite: what the runner relies on, checked against any adapter.

@pytest.mark.parametrize("check", CHECKS)
def test_contract(check):
    check(Rig("ef01", simulator={"fta": 0, "fnmr": 0, "fmr": 0}))
"""

from biorig.testing.checks import CHECKS, Check
from biorig.testing.staged_run import Breach, Rig

__all__ = ["CHECKS", "Breach", "Check", "Rig"]
