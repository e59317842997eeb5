"""What a report asserts and a journal must bear out: verdicts, rates, and the counts under them.

These are read from a `Status`. Wording and two-sided intervals are left out, since they decide
nothing and may be improved from one version to the next, and an old bundle must still verify.
A field that rules 1 lacked is UNSET in their records, which are then written again as they were.
"""

from collections.abc import Iterator
from math import isclose
from typing import Any

from msgspec import UNSET, Struct, UnsetType, convert, to_builtins

from biorig.method.status import Act, Clock, Doubt, Explored, OtherEvaluation, Overall, Status
from biorig.method.vocabulary import State, Verdict


class _Trials(Struct):
    match: int
    non_match: int
    error: int


class _Limit(Struct):
    name: str
    limit: int
    count: int
    reached: bool


class _Setting(Struct):
    id: str
    trials: _Trials
    conclusive: int
    required: int
    limits: list[_Limit]
    limit_reached: bool
    successes: int | None
    attack_potential: int | None
    explored: Explored | UnsetType | None = UNSET  # stated only where there was any

    def __post_init__(self) -> None:
        self.explored = UNSET if self.explored in (None, Explored()) else self.explored


class _Point(Struct):
    id: str
    doubts: list[Doubt] | UnsetType = UNSET
    acts: list[Act] | UnsetType = UNSET


class _Ruled(Struct):
    point: _Point
    upheld: bool
    by: str
    cause: str | UnsetType = UNSET
    on_trust: bool | UnsetType = UNSET


class _Rate(Struct):
    metric: str
    setting: str | None
    count: int
    total: int
    value: float | None
    at_most: float | None
    broken: bool
    confidence: float | None
    bound: float | None
    at_fmr: float | None
    rank: int | None
    threshold: float | None
    method: str | UnsetType | None = UNSET
    # Stated only of a group's rate
    column: str | UnsetType | None = UNSET
    group: str | UnsetType | None = UNSET
    overall: Overall | UnsetType | None = UNSET

    def __post_init__(self) -> None:
        self.column, self.group = self.column or UNSET, self.group or UNSET
        self.overall = self.overall or UNSET


class _Test(Struct):
    id: str
    phase: int
    verdict: Verdict
    meaning: str | None
    finished: bool
    extended: bool
    within_potential: bool | None
    trials: _Trials
    pending: int
    topped_up: int
    attempts: int
    void: int
    withdrawn: int
    conclusive: int
    required: int
    successes: int | None
    false_matches: int
    failed_controls: int
    subjects: int
    people: int
    rates: list[_Rate]
    limits: list[_Limit]
    settings: list[_Setting]
    clocks: list[Clock] | UnsetType = UNSET  # stated only where they have a limit

    def __post_init__(self) -> None:
        self.clocks = [clock for clock in self.clocks or () if clock.max_hours] or UNSET


class Findings(Struct):
    """The content of findings.json. It repeats part of `Status`, so that its format is fixed."""

    id: str
    toe: str
    profile: str
    level: str
    state: State
    simulated: bool
    tests: list[_Test]
    verdict: Verdict
    not_tested: list[str]
    residual_vulnerabilities: list[str]
    open_points: list[_Point]
    ruled_points: list[_Ruled]
    rules: int | UnsetType = UNSET
    restorings: list[Act] | UnsetType = UNSET
    authorised_by: Act | UnsetType | None = UNSET
    imported: bool | UnsetType = UNSET  # stated only where it is so
    # No journal bears these out. They are the lab's word, under its signature.
    other_evaluations: list[OtherEvaluation] | UnsetType = UNSET

    def __post_init__(self) -> None:
        if self.state is State.RUNNING:  # a journal cannot say whether its process lives
            self.state = State.PAUSED
        self.imported = self.imported or UNSET

    @classmethod
    def of(cls, status: Status, rules: int) -> "Findings":
        """Returns a status's findings. `rules` is the number that their record must state."""
        return convert(to_builtins(status) | {"rules": rules}, cls)


class Tallies(Struct):
    """What was tested and what the TOE answered, which no change of rules can alter."""

    class Test(Struct):
        class Setting(Struct):
            id: str
            trials: _Trials

        id: str
        phase: int
        trials: _Trials
        attempts: int
        void: int
        withdrawn: int
        settings: list[Setting]

    id: str
    toe: str
    profile: str
    level: str
    simulated: bool
    tests: list[Test]

    @classmethod
    def of(cls, findings: Findings | Status) -> "Tallies":
        return convert(to_builtins(findings), cls)


class _Headline(Struct):
    test: str
    rate: _Rate


class _TestRates(Struct):
    id: str
    rates: list[_Rate]
    worst_species: list[_Rate]


class Figures(Struct):
    """The rates as a report sets them out."""

    simulated: bool
    finished: bool
    headline: list[_Headline]
    tests: list[_TestRates]


class Authorised(Struct):
    by: str
    reason: str
    replaces: str | None


class Reported(Struct):
    """What report.json says of itself and of its TOE."""

    id: str
    head: str
    authorisation: Authorised | None
    toe: dict[str, str]


class ReportedResults(Struct):
    """The results in report.json, which the journal must bear out."""

    status: Findings
    rates: Figures
    profile: dict[str, Any]


def differences(
    said: object, found: object, only_stated: bool, place: str = ""
) -> Iterator[tuple[str, object, object]]:
    """Yields each place where two documents differ, with both values."""
    if isinstance(said, dict) and isinstance(found, dict):
        for key in said if only_stated else said | found:
            yield from differences(said.get(key), found.get(key), only_stated, f"{place} {key}")
    elif isinstance(said, list) and isinstance(found, list) and found and type(found[0]) is dict:
        for one, other in zip(said, found, strict=False):
            yield from differences(one, other, only_stated, f"{place} > {_name(other)} >")
        if len(said) != len(found):
            yield f" the number of{place}", len(said), len(found)
    elif isinstance(said, float) and isinstance(found, float):
        if not isclose(said, found):  # another computer may round otherwise
            yield place, said, found
    elif said != found:
        yield place, said, found


def _name(row: dict[str, Any]) -> str:
    keys = ("id", "name", "test", "metric", "column", "group", "setting", "species", "subject")
    return " ".join(filter(None, map(row.get, keys))) or row["point"]["id"]
