import pytest

from biorig.testing import CHECKS, Rig


@pytest.mark.parametrize("check", CHECKS)
def test_contract(check):
    check(Rig("turnstile", simulator={}, settle_s=0.2))
