"""What a report asserts and a journal must bear out: verdicts, and the counts under them.

These are read from a `Status`. Wording and intervals are left out, since they may be improved
from one version to the next, and an old bundle must still verify.
"""

from collections.abc import Iterator

from msgspec import Struct, convert, to_builtins

from harness.errors import UnsoundJournal
from harness.method.events import Finished
from harness.method.status import Status


class _Trials(Struct):
    match: int
    non_match: int
    error: int


class _Rate(Struct):
    metric: str
    setting: str | None
    count: int
    total: int
    at_most: float | None
    broken: bool


class _Test(Struct):
    id: str
    verdict: str
    finished: bool
    trials: _Trials
    attempts: int
    void: int
    conclusive: int
    required: int
    successes: int | None
    rates: list[_Rate]


class Findings(Struct):
    id: str
    toe: str
    level: str
    simulated: bool
    tests: list[_Test]
    verdict: str
    not_tested: list[str]
    residual_vulnerabilities: list[str]

    @classmethod
    def of(cls, status: Status) -> "Findings":
        return convert(to_builtins(status), cls)


class Reported(Struct):
    """Of report.json."""

    status: Findings


def check_findings(file: str, stated: Findings, derived: Findings) -> None:
    for place, said, found in _differences(to_builtins(stated), to_builtins(derived), ""):
        raise UnsoundJournal(f"{file} has {said} for{place}, and the journal gives {found}")


def _differences(said: object, found: object, place: str) -> Iterator[tuple[str, object, object]]:
    if isinstance(said, dict) and isinstance(found, dict):
        for key in said:
            yield from _differences(said[key], found[key], f"{place} {key}")
    elif isinstance(said, list) and isinstance(found, list) and place.endswith(("tests", "rates")):
        for one, other in zip(said, found, strict=False):
            name = other.get("id") or f"{other['metric']} {other['setting'] or ''}".strip()
            yield from _differences(one, other, f"{place} > {name} >")
        if len(said) != len(found):
            yield f" the number of{place}", len(said), len(found)
    elif said != found:
        yield place, said, found


def check_finished(recorded: Finished, derived: Status) -> None:
    pairs = {f"TEST {t.id}": (recorded.tests.get(t.id), t.verdict) for t in derived.tests}
    pairs["the product"] = recorded.verdict, derived.verdict
    for what, (was, is_now) in pairs.items():
        if was is not is_now:
            raise UnsoundJournal(
                f"event {derived.seq} records {was} for {what}, and the ATTEMPTs give {is_now}"
            )
