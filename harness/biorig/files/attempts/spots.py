"""Finds where in a profile a row belongs, from as much of that as the row says."""

from collections.abc import Collection

from msgspec import Struct

from biorig.files.attempts.layout import Column
from biorig.files.attempts.liveness import ANY_ATTACK, Liveness
from biorig.files.formats.numbers import Ambiguous
from biorig.method.profile.fields import suggestion
from biorig.method.profile.profile import Profile
from biorig.method.profile.scenario_test import Test
from biorig.method.vocabulary import Role


class Spot(Struct, frozen=True):
    """Where in the profile a row belongs."""

    test: str
    setting: str
    role: Role


class Spots:
    """Places the rows of a table that has these `columns`."""

    def __init__(self, profile: Profile, liveness: Liveness, columns: Collection[Column]) -> None:
        self._profile, self._liveness, self._columns = profile, liveness, columns
        self.assumptions: set[str] = set()

    def of(self, id_: str, setting: str, role: Role, has_claim: bool) -> Spot:
        """Returns the one spot that fits, or raises ValueError. What is not said is empty."""
        profile = self._profile
        named = [test for test in profile.run_order if id_ in ("", test.id)]
        tests = named = named or [*profile.attacks] * (id_ == ANY_ATTACK)
        if tests[1:]:
            tests = [test for test in tests if self._fits(test, setting, role, has_claim)]
        if role is Role.ENROLMENT:  # it serves every TEST and SETTING
            tests = tests[:1]
        elif tests[1:] and not (id_ or setting) and Column.SETTING in self._columns:
            tests = self._without_species(tests) or tests
        if len(tests) != 1:
            choices = ", ".join(test.id for test in tests or named)
            cure = f"give test a column or a constant, with one of: {choices}"
            raise Ambiguous(f"its TEST is not known; {cure}", "constants")
        return Spot(tests[0].id, self._setting_in(tests[0], setting, role), role)

    def _fits(self, test: Test, setting: str, role: Role, has_claim: bool) -> bool:
        return (
            setting in ("", *_settings(test))
            and bool(test.controls or role is not Role.CONTROL)
            and (test.kind.is_attack or role is not Role.EXPLORATION)
            and (test.kind.needs_reference or role is not Role.ENROLMENT)
            and (
                test.kind.in_role(role).claims_another == has_claim
                or Column.CLAIM not in self._columns
            )
        )

    def _without_species(self, tests: list[Test]) -> list[Test]:
        if found := [test for test in tests if test in self._liveness.bona_fide]:
            self.assumptions.add("A row with no species is a bona fide presentation.")
        return found

    def _setting_in(self, test: Test, setting: str, role: Role) -> str:
        ids = _settings(test)
        if any(setting in _settings(each) for each in self._profile.interleaved_in(test.id)):
            return ids[0]  # the row names the species that it stands among
        if setting and setting not in ids:
            raise ValueError(f"TEST {test.id} has no SETTING {setting}; {suggestion('', ids)}")
        if not setting and ids[1:] and role is not Role.ENROLMENT:
            cure = f"give setting a column or a constant, with one of: {', '.join(ids)}"
            raise Ambiguous(f"its SETTING in TEST {test.id} is not known; {cure}", "constants")
        return setting or ids[0]


def _settings(test: Test) -> list[str]:
    return [each.id for each in test.planned_settings]
