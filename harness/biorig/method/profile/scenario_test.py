"""A TEST (3.2.13) as a profile defines it, and the combinations that are refused."""

from fractions import Fraction
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from biorig.method.profile.fields import (
    NUMBER,
    Count,
    Currency,
    Name,
    Prose,
    Schema,
    Share,
    Whole,
    any_spelling,
    repeated,
    spelt,
)
from biorig.method.profile.kinds import ATTACKS, KINDS, PERFORMANCE, Kind, Limits
from biorig.method.profile.setting import AttackSetting, Setting
from biorig.method.vocabulary import Metric, Presentation, counted
from biorig.stats.bounds import Method

MAX_SETTINGS = 1_000

_COUNT_ERRORS = (Metric.FRR, Metric.GFRR, Metric.FTA, Metric.BPNRR, Metric.APNRR)
# Each of these is worked out from the rates that it is listed with.
_NOT_BY_GROUP = {
    Metric.GFRR: "frr and fte",
    Metric.GFAR: "far and fte",
    Metric.RIAPAR: "iapar and frr",
    Metric.EER: "fnmr and fmr",
}


def _renamed(method: Any) -> Any:
    """Reads "person", as stored profiles call the default method."""
    return "cautious" if method == "person" else method


class Criterion(Schema):
    """A ceiling on a rate and, with a confidence, on its upper bound.

    With `each`, it must hold for each group of that column's quota.
    """

    metric: Annotated[Metric, any_spelling()]
    at_most: Share
    confidence: Annotated[float, Field(ge=0.5, lt=1), NUMBER] | None = None  # one-sided
    method: Annotated[
        Method, BeforeValidator(_renamed, Literal[Method, "person"]), any_spelling()
    ] = "cautious"
    seed: Whole = 0  # of FIDO's bootstrap
    each: Name | None = None
    # A further ceiling on each group's rate: so many times that of the groups together.
    times_overall: Annotated[float, Field(gt=1, le=1_000), NUMBER] | None = None

    def is_broken_by(self, value: Fraction, bound: float | None) -> bool:
        """Whether the rate or its bound is above the ceiling.

        It is exact, on the decimal as it was written: 7 of 100 is not above 0.07.
        """
        return value > Fraction(str(self.at_most)) or (bound or 0) > self.at_most

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.method != "cautious" and not self.confidence:
            raise ValueError("method is how a bound is found; give a confidence, such as 0.8")
        if self.times_overall and not self.each:
            raise ValueError('times_overall compares groups; name them, such as each = "sex"')
        if self.each and self.metric in _NOT_BY_GROUP:
            instead = _NOT_BY_GROUP[self.metric]
            raise ValueError(f"{self.metric} is not judged by group; put each on {instead}")
        return self


class Interleave(Schema):
    """How the TRIALs of a Phase 2 TEST are made among a SUBJECT's attacks."""

    test: Name
    attacks: Count  # in a row
    bona_fide: Count = 1  # TRIALs before each such run

    @property
    def in_words(self) -> str:
        attacks = f"{self.attacks:,} attacks" if self.attacks > 1 else "attack"
        return f"{counted(self.bona_fide, 'bona fide TRIAL')} before each {attacks}"


class _Test(Schema):
    limits: ClassVar[Limits]

    id: Name
    description: Prose = ""
    settings: Annotated[tuple[Setting, ...], Field(min_length=1, max_length=MAX_SETTINGS)]
    # (4.2.1)
    max_attempts: Count
    min_settings: Count | None = None
    min_subjects: Count
    min_trials: Count

    min_people: Count = 1
    max_enrolment_attempts: Count | None = None
    min_hours_after_enrolment: Annotated[float, Field(ge=0, le=100_000), NUMBER] = 0
    retry_non_match: bool = False
    criteria: tuple[Criterion, ...] = ()

    @cached_property
    def kind(self) -> Kind:
        word = self.__dict__.get("presentation") or self.__dict__["attack"]
        return KINDS[Presentation(word)]

    @property
    def error_is_adverse(self) -> bool:
        """Whether an ERROR TRIAL counts towards the phase's limits."""
        return bool(self.kind.error_key and getattr(self, self.kind.error_key))

    @property
    def most_decisions(self) -> int:
        """How many ATTEMPTs of one TRIAL can end in a decision."""
        return self.max_attempts if self.retry_non_match else 1

    @property
    def planned_settings(self) -> tuple[Setting, ...]:
        """The first MIN_SETTINGS (7.2). The rest are reserves."""
        return self.settings[: self.min_settings]

    @property
    def trials_each(self) -> int:
        """The TRIALs of one SUBJECT, over all planned SETTINGs."""
        return self.min_trials * len(self.planned_settings)

    @property
    def share(self) -> int:
        """The conclusive TRIALs that each SETTING must give."""
        return self.min_trials * self.min_subjects

    @property
    def required(self) -> int:
        """Formula (1) (5.5)."""
        return self.share * len(self.planned_settings)

    def judges(self, *metrics: Metric) -> bool:
        """Whether it has a criterion on any of these."""
        return any(criterion.metric in metrics for criterion in self.criteria)

    @cached_property
    def by_group(self) -> tuple[Criterion, ...]:
        """Those of its criteria that hold for each group."""
        return tuple(criterion for criterion in self.criteria if criterion.each)

    @property
    def has_bound(self) -> bool:
        return any(criterion.confidence for criterion in self.criteria)

    @property
    def bounds_errors(self) -> bool:
        """Whether any limit or criterion of it counts ERRORs."""
        limits = self.limits.subject, self.limits.setting, self.limits.test
        return bool(
            self.limit("max_test_errors")
            or (self.error_is_adverse and any(map(self.limit, limits)))
            or self.judges(*_COUNT_ERRORS)
        )

    def limit(self, key: str) -> int | None:
        """Returns a key's value, or None if it is left out or is of the other phase."""
        value: int | None = self.__dict__.get(key)
        return value

    @classmethod
    def _unknown(cls, key: str) -> str:
        for phase, other in ((2, PerformanceTest), (3, AttackTest)):
            if key.lower() in other.model_fields:
                return f"{spelt(key)} belongs to Phase {phase} only; remove it or change the phase"
        return super()._unknown(key)

    def _refuse_one_without_the_other(self, first: str, second: str) -> None:
        for given, partner in ((first, second), (second, first)):
            if self.limit(given) and not self.limit(partner):
                raise ValueError(
                    f"{spelt(given)} decides nothing without {spelt(partner)}; give both or neither"
                )

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if twice := repeated(setting.id for setting in self.settings):
            raise ValueError(f"two SETTINGs have the id {twice!r}; rename one")
        if (self.min_settings or 0) > len(self.settings):
            raise ValueError(
                f"MIN_SETTINGS is {self.min_settings}, but settings lists {len(self.settings)}; "
                "list more"
            )
        if self.min_people > self.min_subjects:
            raise ValueError("min_people is above MIN_SUBJECTS; raise MIN_SUBJECTS")
        self._refuse_one_without_the_other(self.limits.subject, self.limits.subjects)
        kind = self.kind
        for criterion in self.criteria:
            if criterion.metric not in kind.metrics:
                raise ValueError(
                    f"{kind.presentation} TRIALs cannot measure {criterion.metric}; "
                    f"use one of: {', '.join(kind.metrics)}"
                )
        for key in ("max_enrolment_attempts", "min_hours_after_enrolment"):
            if getattr(self, key) and not kind.needs_reference:
                raise ValueError(f"nobody enrols for {kind.presentation} TRIALs; remove {key}")
        return self

    def _refuse_undecidable(self) -> None:
        if (needed := self.kind.needs_criterion) and not self.judges(*needed):
            raise ValueError(
                f"a {self.kind.name} TEST needs a criterion on {' or '.join(needed)}, such as "
                f'criteria = [{{ metric = "{needed[0]}", at_most = 0.001 }}]'
            )
        keys = (self.limits.test, self.limits.setting, self.limits.subject)
        if not self.criteria and not any(map(self.limit, keys)):
            raise ValueError(
                f"nothing could decide this TEST; give criteria, or one of "
                f"{', '.join(map(spelt, keys))}"
            )


class PerformanceTest(_Test):
    """Phase 2: bona fide presentations (5.2). A NON_MATCH is adverse."""

    limits = PERFORMANCE.limits
    controls: ClassVar[int] = 0
    interleave: ClassVar[None] = None
    error_evades: ClassVar[bool] = False
    max_hours: ClassVar[None] = None
    hours_per: ClassVar[None] = None

    phase: Annotated[Literal[2], BeforeValidator(int)]
    presentation: Annotated[Literal["mated", "non_mated", "bona_fide"], any_spelling()] = "mated"
    extended: bool = False
    error_is_non_match: bool = False
    # (4.2.2)
    max_subject_non_matches: Count | None = None
    max_subjects_fail: Count | None = None
    max_setting_non_matches: Count | None = None
    max_test_non_matches: Count | None = None
    max_subject_errors: Count | None = None
    max_test_errors: Count | None = None

    max_settings_fail: Count = 1

    @property
    def error_concludes(self) -> bool:
        """Whether an ERROR TRIAL is conclusive."""
        return self.error_is_non_match or self.kind.has_non_responses

    @property
    def gives_frr(self) -> bool:
        """Whether it gives the FRR of normal use, which RIAPAR adds."""
        return Metric.FRR in self.kind.metrics and not self.extended

    @model_validator(mode="after")
    def _can_be_decided(self) -> Self:
        self._refuse_one_without_the_other("max_subject_errors", "max_test_errors")
        kind, limits = self.kind, self.limits
        for key in (limits.subject, limits.setting, limits.test, "error_is_non_match"):
            if getattr(self, key) and not kind.has_limits:
                raise ValueError(
                    f"a {kind.right_outcome} is the right result in a {kind.name} TEST; "
                    f"remove {spelt(key)}"
                )
        self._refuse_undecidable()
        return self


class AttackTest(_Test):
    """Phase 3: presentation attacks (5.2). A success of the attack is adverse."""

    limits = ATTACKS.limits
    extended: ClassVar[bool] = False
    gives_frr: ClassVar[bool] = False

    phase: Annotated[Literal[3], BeforeValidator(int)]
    settings: Annotated[tuple[AttackSetting, ...], Field(min_length=1, max_length=MAX_SETTINGS)]
    attack: Annotated[Literal["impostor", "concealer", "presentation_attack"], any_spelling()] = (
        "impostor"
    )
    error_evades: bool | None = None
    error_is_non_match: bool = True  # (3.2.4)
    controls: Whole = 3
    interleave: Interleave | None = None
    # (4.2.3)
    max_subject_matches: Count | None = None
    max_subjects_pass: Count | None = None
    max_setting_matches: Count | None = None
    max_test_matches: Count | None = None

    max_settings_pass: Count = 1
    max_cost: Annotated[float, Field(ge=0), NUMBER] | None = None  # of one ARTEFACT
    currency: Currency | None = None

    @model_validator(mode="after")
    def _has_a_currency(self) -> Self:
        if (self.max_cost is None) != (self.currency is None):
            raise ValueError('max_cost and currency go together, as in 30 and "USD"; give both')
        return self

    max_hours: Annotated[float, Field(gt=0, le=100_000), NUMBER] | None = None
    hours_per: Annotated[Literal["species", "subject"], any_spelling()] | None = None

    @model_validator(mode="after")
    def _has_hours_to_share(self) -> Self:
        if self.hours_per and not self.max_hours:
            raise ValueError("hours_per says what max_hours is for; give max_hours too")
        return self

    @property
    def error_concludes(self) -> bool:
        """Whether an ERROR TRIAL is conclusive."""
        return self.error_is_non_match

    @model_validator(mode="after")
    def _can_be_decided(self) -> Self:
        if self.interleave and not self.controls:
            raise ValueError("interleaved TRIALs serve as controls; remove controls = 0")
        if self.kind.error_key != "error_evades":
            if self.error_evades is not None:
                raise ValueError('error_evades is for attack = "concealer" only; remove it')
        elif self.error_evades is None:
            raise ValueError(
                "a concealer TEST must set error_evades: true if an ERROR gets the ATTACKER past "
                "(a watchlist), false if it does not (a gate)"
            )
        elif self.retry_non_match:
            raise ValueError("a concealer who evaded would not try again; remove retry_non_match")
        self._refuse_undecidable()
        return self


def _phase(test: Any) -> str:
    keys = test if isinstance(test, dict) else getattr(test, "__dict__", {})
    return next((f"<phase {value}>" for key, value in keys.items() if key.lower() == "phase"), "")


Test = Annotated[
    Annotated[PerformanceTest, Tag("<phase 2>")] | Annotated[AttackTest, Tag("<phase 3>")],
    Discriminator(
        _phase,
        custom_error_type="phase",
        custom_error_message="needs phase = 2 (performance) or phase = 3 (attacks)",
    ),
]
