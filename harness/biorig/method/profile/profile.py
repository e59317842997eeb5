"""An application profile: the TESTs, and the attack potential that the TOE must resist."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from biorig.method.profile.fields import Count, Name, Prose, Schema, any_spelling, repeated, spelt
from biorig.method.profile.pad_level import PadLevel, implied, lacking
from biorig.method.profile.quota import Quota
from biorig.method.profile.scenario_test import AttackTest, Test
from biorig.method.profile.setting import AttackSetting, Band
from biorig.method.profile.technology_test import TechnologyTest
from biorig.method.vocabulary import NEEDS_PAD_RESULT, Risk, Role

MAX_TESTS = 1_000


class Profile(Schema):
    name: Name
    description: Prose = ""
    # Those that it follows. The first gives the report its title and terms.
    standards: Annotated[tuple[Name, ...], Field(min_length=1, max_length=10)] | None = None
    scheme_level: Name | None = None  # of the first, such as "BioLevel 2"
    pad_level: Annotated[PadLevel, any_spelling()] | None = None
    modality: Name
    max_attack_potential: Annotated[Band, any_spelling("-")] | None = None
    max_enrolment_attempts: Count = 3
    keep_samples: bool = False
    operator: bool = False  # the TOE has one (3.2.8)
    quota: Annotated[tuple[Quota, ...], Field(max_length=100)] = ()
    test: Annotated[tuple[Test, ...], Field(max_length=MAX_TESTS)] = ()
    technology_test: Annotated[tuple[TechnologyTest, ...], Field(max_length=MAX_TESTS)] = ()

    @property
    def run_order(self) -> list[Test]:
        """The scenario TESTs by phase (5.2), and within one as the profile lists them."""
        return sorted(self.test, key=lambda test: test.phase)

    @cached_property
    def judges_pad(self) -> bool:
        """Whether any TEST has a criterion on the TOE's attack detection."""
        return any(test.judges(*NEEDS_PAD_RESULT) for test in self.test)

    @property
    def level_tested(self) -> PadLevel | None:
        """The level of ISO/IEC 30107-3: as it is stated, or else as the kinds of TEST imply."""
        return self.pad_level or implied(self.test, self.technology_test)

    def interleaved_in(self, test: str) -> Sequence[AttackTest]:
        """Returns the TESTs among whose attacks that TEST's TRIALs are made."""
        return self._interleaving.get(test, ())

    @cached_property
    def _interleaving(self) -> dict[str, list[AttackTest]]:
        found: dict[str, list[AttackTest]] = {}
        for test in self.attacks:
            if test.interleave:
                found.setdefault(test.interleave.test, []).append(test)
        return found

    def quota_of(self, column: str) -> Quota:
        """Returns the quota whose groups a criterion's `each` means."""
        quotas = [quota for quota in self.quota if quota.column.lower() == column.lower()]
        if len(quotas) != 1:
            raise ValueError(
                f"each = {column!r} needs exactly one [[quota]] on that column, to list its groups"
            )
        return quotas[0]

    def judged_quotas(self, *tests: Test) -> list[Quota]:
        """Returns the quotas by whose groups the crew is judged: in these TESTs, or else in any."""
        tests = tests or self.test
        ids = {test.id for test in tests}
        on_samples = (test for test in self.technology_test if test.samples_of in ids)
        criteria = [c for test in tests for c in test.by_group]
        criteria += (c for test in on_samples for c in test.criteria)
        return list(dict.fromkeys(self.quota_of(c.each) for c in criteria if c.each))

    def frozen(self) -> dict[str, Any]:
        """Returns it as plain data, as a journal and a report hold it."""
        return self.model_dump(mode="json", exclude_none=True)

    def enrolment_attempts(self, test: Test) -> int:
        return test.max_enrolment_attempts or self.max_enrolment_attempts

    def _is_within(self, setting: AttackSetting) -> bool:
        if setting.points is None or self.max_attack_potential is None:
            return True
        return not Band.of(setting.points).is_above(self.max_attack_potential)

    def within_potential(self, test: Test) -> bool:
        """Whether this is an attack that the TOE must resist."""
        return isinstance(test, AttackTest) and self._is_within(test.settings[0])

    def decides(self, test: Test) -> bool:
        """Whether the product's verdict follows this TEST."""
        return self.within_potential(test) if test.kind.is_attack else not test.extended

    @property
    def attacks(self) -> list[AttackTest]:
        return [test for test in self.test if isinstance(test, AttackTest)]

    @property
    def species(self) -> list[str]:
        return [setting.species_name for test in self.attacks for setting in test.settings]

    @property
    def all_species(self) -> list[str]:
        """Those too that a technology TEST requires of its corpus, each once."""
        of_corpora = (name for test in self.technology_test for name in test.species or ())
        return list(dict.fromkeys([*self.species, *of_corpora]))

    def compares(self, toe_enrols: bool) -> bool:
        """Whether the TOE does more than detect attacks, by what its bench or any TEST shows."""
        with_reference = any(test.kind.needs_reference for test in self.test)
        enrols = toe_enrols and bool(self.test)  # technology TESTs use no bench
        return enrols or with_reference or not all(t.judges_pad for t in self.technology_test)

    def not_tested(self, toe_enrols: bool = False) -> list[str]:
        """Returns the risks that no TEST which counts covers.

        A TOE that only detects attacks has no false accepts. For one that compares, a TEST with
        no reference covers nothing, since it leaves the comparison out.
        """
        with_reference = [test for test in self.test if test.kind.needs_reference]
        of_matchers = [test for test in self.technology_test if not test.judges_pad]
        compares = self.compares(toe_enrols)
        covered = {
            test.kind.covers
            for test in (with_reference if compares else self.test)
            if self.decides(test)
        }.union(*(scores.covers for scores in (of_matchers if compares else self.technology_test)))
        risks = Risk if compares else (Risk.FALSE_REJECTS, Risk.ATTACKS)
        return [risk.value for risk in risks if risk not in covered]

    def _why_not_interleaved(self, name: str, attacks: AttackTest) -> str | None:
        kind = attacks.kind.in_role(Role.CONTROL)
        test = next((each for each in self.test if each.id == name), None)
        if not test or test.kind is not kind or test.extended:
            return f'name a Phase 2 TEST with presentation = "{kind.presentation}", not extended'
        if len(test.settings) > 1 or test.settings[0].conditions:
            return "it is made in the attacks' conditions, so give it one SETTING, with none"
        if test.min_hours_after_enrolment != attacks.min_hours_after_enrolment:
            return "give both the same min_hours_after_enrolment"
        if any(each.samples_of == name for each in self.technology_test):
            return "its samples are counted before the attacks; give samples_of another TEST"
        return None

    @model_validator(mode="after")
    def _can_interleave(self) -> Self:
        for name, tests in self._interleaving.items():
            for test in tests:
                if cure := self._why_not_interleaved(name, test):
                    raise ValueError(f"test {test.id!r} cannot interleave {name!r}: {cure}")
        return self

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if not (self.test or self.technology_test):
            raise ValueError("it has no TEST; add a [[test]] or a [[technology_test]]")
        if self.scheme_level and not self.standards:
            raise ValueError('scheme_level needs its standard; add standards = ["..."]')
        sources = [t.id for t in self.test if t.kind.needs_reference and not t.kind.is_attack]
        for source in filter(None, (test.samples_of for test in self.technology_test)):
            if source not in sources or not self.keep_samples:
                raise ValueError(
                    f"samples_of = {source!r} needs that Phase 2 TEST, and keep_samples = true"
                )
        if twice := repeated([*(t.id for t in self.test), *(t.id for t in self.technology_test)]):
            raise ValueError(f"two TESTs have the id {twice!r}; rename one")
        criteria = (c for test in (*self.test, *self.technology_test) for c in test.criteria)
        for column in filter(None, (criterion.each for criterion in criteria)):
            self.quota_of(column).refuse_repeats()
        for test in self.attacks:
            if len(set(map(self._is_within, test.settings))) > 1:
                raise ValueError(
                    f"test {test.id!r} has SETTINGs both within and beyond "
                    "max_attack_potential; split it in two"
                )
        return self

    @model_validator(mode="after")
    def _bears_out_its_level(self) -> Self:
        level, deciding = self.pad_level, list(filter(self.decides, self.test))
        if level and (needed := next(lacking(level, deciding, self.technology_test), None)):
            raise ValueError(f'pad_level = "{level}" needs {needed}; add that, or change the level')
        return self


def json_schema() -> dict[str, Any]:
    """Returns the schema by which editors complete a profile. `biorig check` has the last word."""
    schema = Profile.model_json_schema()
    for node in (schema, *schema["$defs"].values()):
        _as_people_write(node)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _as_people_write(node: dict[str, Any]) -> None:
    """Makes a node offer the standard's spelling, and take the others that biorig reads."""
    if words := node.pop("enum", None):
        node["anyOf"] = [{"enum": words}, {"pattern": _any_spelling(words)}]
    if "properties" not in node:
        return
    keys = node["properties"]
    for inner in keys.values():
        inner.pop("title", None)
        _as_people_write(inner)
    node["properties"] = {spelt(key): inner for key, inner in keys.items()}
    node["patternProperties"] = {f"^{_any_case(key)}$": inner for key, inner in keys.items()}
    node["additionalProperties"] = False
    if required := node.pop("required", None):
        node["allOf"] = [
            {"anyOf": [{"required": [spelling]} for spelling in (key, key.upper(), key.title())]}
            for key in required
        ]


def _any_spelling(words: list[str]) -> str:
    joined = ("[-_, ]+".join(map(_any_case, re.split("[-_]", word))) for word in words)
    return f"^({'|'.join(joined)})$"


def _any_case(word: str) -> str:
    """Returns a pattern for a word in any case, for which JSON Schema has no flag."""
    return "".join(f"[{letter}{letter.upper()}]" if letter.isalpha() else letter for letter in word)
