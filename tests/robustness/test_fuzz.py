"""Keeps the fuzzer's targets in working order."""

from contextlib import suppress

import pytest

from biorig.errors import BadInput
from biorig.lab.reports.verify import verify_bundle
from tests.robustness import fuzz

QUICK = [target for target in fuzz.SEEDS if target not in (fuzz.bundle, fuzz.archive)]


@pytest.mark.parametrize("target", QUICK)
def test_a_target_gets_to_the_end_of_its_parser(target, tmp_path):
    for seed in fuzz.SEEDS[target](tmp_path):
        with suppress(BadInput):
            return target(seed, tmp_path)
    pytest.fail("every seed was refused")


def test_a_signed_bundle_with_a_time_that_cannot_be_reckoned_with(tmp_path, monkeypatch):
    for at in ("2020-01-01T00:00:00", "9999-12-31T23:59:59.999999Z"):

        def forged(events, _, at=at):
            return [event | {"at": at} if "outcome" in event else event for event in events]

        monkeypatch.setattr(fuzz, "edited", forged)
        fuzz.bundle(b"", tmp_path)
        assert "makes no sense" in verify_bundle(tmp_path / "evidence.zip").problem
