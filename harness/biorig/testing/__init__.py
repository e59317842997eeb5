"""The contract suite: what the runner relies on, checked against any adapter.

@pytest.mark.parametrize("check", CHECKS)
def test_contract(check):
    check(Rig("ef01", simulator={"fta": 0, "fnmr": 0, "fmr": 0}))
"""

from biorig.testing import device_checks, reference_checks, result_checks
from biorig.testing.check import Check
from biorig.testing.rig import Rig
from biorig.testing.staged_run import Breach

CHECKS: tuple[Check, ...] = (
    device_checks.making_it_touches_no_device,
    device_checks.options_freeze_without_wiring,
    device_checks.its_identity_is_stable,
    device_checks.it_closes_after_a_failed_open,
    result_checks.it_accepts_the_subject_and_nobody_else,
    result_checks.it_tells_an_attack_from_a_bona_fide_presentation,
    result_checks.nobody_presenting_is_no_decision,
    result_checks.an_earlier_result_is_not_this_ones,
    result_checks.it_gives_way_when_cancelled,
    reference_checks.storing_is_announced_first,
    reference_checks.references_outlive_a_restart,
    reference_checks.it_removes_what_it_is_told_to,
    result_checks.no_crew_id_is_journalled,
)

__all__ = ["CHECKS", "Breach", "Check", "Rig"]
