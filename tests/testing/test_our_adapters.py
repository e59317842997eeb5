import asyncio

import pytest

from biorig.plugin import Options, Presenter, Role
from biorig.testing import CHECKS, Rig


@pytest.mark.parametrize("check", CHECKS)
def test_ef01(check, tmp_path):
    perfect = {"fta": 0, "fnmr": 0, "fmr": 0}
    check(Rig("ef01", simulator=perfect, absent={"port": str(tmp_path / "none")}, settle_s=0.05))


class Tester(Presenter):
    """Works a closed TOE that is told whom to check, and keys in what it shows."""

    def __init__(self, simulator):
        super().__init__(Options(), simulator)
        self.cue, self.enrolled = None, []

    async def present(self, cue):
        self.cue = cue

    async def lift(self):
        self.cue = None

    async def ask(self, question, choices):
        if question.startswith("Delete"):
            return "y" if self.enrolled and self.enrolled.pop(0) else "n"
        if not self.cue:
            await asyncio.Event().wait()
        if "b" in choices:
            return "a" if self.cue.species else "b"
        place = self.cue.place
        if place.role is Role.ENROLMENT:
            self.enrolled.append(place.subject)
            return "y"
        return "m" if place.subject in self.enrolled and not place.claim else "n"


@pytest.mark.parametrize("mode", ["unlocks", "verifies", "detects"])
@pytest.mark.parametrize("check", CHECKS)
def test_manual(check, mode):
    check(Rig("manual", {"mode": mode}, presenter=Tester, settle_s=0.01))


# A script answers whoever comes, so the checks on who presented do not apply to it.
SCRIPTS = {
    "making_it_touches_no_device": "",
    "options_freeze_without_wiring": "",
    "its_identity_is_stable": "match",
    "it_closes_after_a_failed_open": "",
    "it_accepts_the_subject_and_nobody_else": "match non_match non_match match",
    "storing_is_announced_first": "",
    "references_outlive_a_restart": "match match",
    "no_crew_id_is_journalled": "match non_match error",
}


@pytest.mark.parametrize("check", [check for check in CHECKS if check.__name__ in SCRIPTS])
def test_scripted(check, tmp_path):
    (script := tmp_path / "outcomes.txt").write_text(SCRIPTS[check.__name__])
    check(Rig("scripted", {"outcomes": str(script)}))
