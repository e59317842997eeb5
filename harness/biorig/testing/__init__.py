"""The contract suite: what the runner relies on, checked against any adapter.

@pytest.mark.parametrize("check", CHECKS)
def test_contract(check):
    check(Rig("ef01", simulator={"fta": 0, "fnmr": 0, "fmr": 0}))
"""

from biorig.testing import device, privacy, references, results
from biorig.testing.check import Breach, Check
from biorig.testing.rig import Rig

CHECKS: tuple[Check, ...] = (
    device.making_it_touches_no_device,
    device.options_freeze_without_wiring,
    device.its_identity_is_stable,
    device.it_closes_after_a_failed_open,
    results.it_accepts_the_subject_and_nobody_else,
    results.nobody_presenting_is_no_decision,
    results.an_earlier_result_is_not_this_ones,
    results.it_gives_way_when_cancelled,
    references.storing_is_announced_first,
    references.references_outlive_a_restart,
    references.it_removes_what_it_is_told_to,
    privacy.no_crew_id_is_journalled,
)

__all__ = ["CHECKS", "Breach", "Check", "Rig"]
