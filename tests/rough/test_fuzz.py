"""Keeps the fuzzer's targets in working order."""

from contextlib import suppress

import pytest

from harness.errors import BadInput
from tests.rough import fuzz

QUICK = [target for target in fuzz.SEEDS if target not in (fuzz.bundle, fuzz.archive)]


@pytest.mark.parametrize("target", QUICK)
def test_a_target_gets_to_the_end_of_its_parser(target, tmp_path):
    for seed in fuzz.SEEDS[target](tmp_path):
        with suppress(BadInput):
            return target(seed, tmp_path)
    pytest.fail("every seed was refused")
