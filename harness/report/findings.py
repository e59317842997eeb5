"""What a report asserts and a journal must bear out: verdicts, rates, and the counts under them.

These are read from a `Status`. Wording and two-sided intervals are left out, since they decide
nothing and may be improved from one version to the next, and an old bundle must still verify.
"""

from collections.abc import Iterator
from math import isclose
from typing import Any

from msgspec import Struct, convert, to_builtins

from harness.errors import UnsoundJournal
from harness.method.events import Finished
from harness.method.status import Status
from harness.method.words import State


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


class _Point(Struct):
    id: str


class _Ruled(Struct):
    point: _Point
    upheld: bool
    by: str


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


class _Test(Struct):
    id: str
    phase: int
    verdict: str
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


class Findings(Struct):
    id: str
    toe: str
    profile: str
    level: str
    state: State
    simulated: bool
    tests: list[_Test]
    verdict: str
    not_tested: list[str]
    residual_vulnerabilities: list[str]
    open_points: list[_Point]
    ruled_points: list[_Ruled]

    def __post_init__(self) -> None:
        if self.state is State.RUNNING:  # a journal cannot say whether its process lives
            self.state = State.PAUSED

    @classmethod
    def of(cls, status: Status) -> "Findings":
        return convert(to_builtins(status), cls)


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
    """Of report.json."""

    id: str
    head: str
    authorisation: Authorised | None
    toe: dict[str, str]
    rates: Figures


class Standing(Struct):
    """Of report.json."""

    status: Findings
    profile: dict[str, Any]


def check_findings(file: str, stated: Struct, derived: Struct) -> None:
    for place, said, found in _differences(to_builtins(stated), to_builtins(derived), ""):
        raise UnsoundJournal(f"{file} has {said} for{place}, and the journal gives {found}")


def _differences(said: object, found: object, place: str) -> Iterator[tuple[str, object, object]]:
    if isinstance(said, dict) and isinstance(found, dict):
        for key in said | found:
            yield from _differences(said.get(key), found.get(key), f"{place} {key}")
    elif isinstance(said, list) and isinstance(found, list) and found and type(found[0]) is dict:
        for one, other in zip(said, found, strict=False):
            yield from _differences(one, other, f"{place} > {_name(other)} >")
        if len(said) != len(found):
            yield f" the number of{place}", len(said), len(found)
    elif isinstance(said, float) and isinstance(found, float):
        if not isclose(said, found):  # another computer may round otherwise
            yield place, said, found
    elif said != found:
        yield place, said, found


def _name(row: dict[str, Any]) -> str:
    keys = ("id", "name", "test", "metric", "setting")
    return " ".join(filter(None, map(row.get, keys))) or row["point"]["id"]


def check_finished(recorded: Finished, derived: Status) -> None:
    pairs = {f"TEST {t.id}": (recorded.tests.get(t.id), t.verdict) for t in derived.tests}
    pairs["the product"] = recorded.verdict, derived.verdict
    for what, (was, is_now) in pairs.items():
        if was is not is_now:
            raise UnsoundJournal(
                f"event {derived.seq} records {was} for {what}, and the ATTEMPTs give {is_now}"
            )
