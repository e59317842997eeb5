"""What a verdict rests on besides its counts, in the words that every view shares."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from biorig.method.status import (
    Act,
    Clock,
    Doubt,
    OpenPoint,
    OtherEvaluation,
    RuledPoint,
    Status,
    TestStatus,
    is_same_name,
)
from biorig.method.verdict import provenance
from biorig.method.verdict.point_names import point_in_words, title
from biorig.method.vocabulary import State, Verdict, counted, hours_in_words

ON_TRUST = "role on trust"


@dataclass(frozen=True)
class Accepted:
    """One accepted point, or several summed up."""

    what: str
    where: str
    acted: str  # empty where nobody's act raised it
    ruled: str
    overlaps: list[str]  # where one person had two parts in it

    @property
    def in_words(self) -> str:
        acted = f" Acted: {self.acted}." if self.acted else ""
        overlaps = "".join(f" {each}." for each in self.overlaps)
        return f"Accepted point: {self.what} ({self.where}).{acted} Ruled: {self.ruled}.{overlaps}"


class DoubtLine(NamedTuple):
    """Some of a point's doubts that are alike."""

    point: OpenPoint
    doubts: list[Doubt]

    @property
    def first(self) -> Doubt:
        return self.doubts[0]

    @property
    def why(self) -> str:
        return self.first.kind.in_words

    @property
    def place(self) -> str:
        first, trials = self.first, sorted({doubt.trial for doubt in self.doubts if doubt.trial})
        parts = {
            "TEST": first.test if first.test != self.point.test else None,
            "SETTING": first.setting,
            "SUBJECT": first.subject,
            "TRIALs" if len(trials) > 1 else "TRIAL": _ranges(trials),
        }
        place = ", ".join(f"{word} {value}" for word, value in parts.items() if value)
        return place or f"Scores: {sum(doubt.count for doubt in self.doubts):,}"


def grounds(status: Status) -> list[str]:
    """Returns a sentence for each accepted point, for restorings, and for other evaluations."""
    points = [accepted([each], status).in_words for each in accepted_points(status)]
    return [*points, *circumstances(status)]


def circumstances(status: Status, most: int | None = None) -> Iterator[str]:
    """Yields what is not a point. A list in a sentence names `most` things, and counts the rest."""
    if status.imported:
        yield provenance.in_brief(status.missing)
    if status.practice_rows:
        yield provenance.practice_in_words(status)
    yield from beyond_the_plan(status, most)
    yield from filter(None, (check.in_words for check in status.costs))
    if restorings := status.restorings:
        times = f" {len(restorings):,} times" if len(restorings) > 1 else ""
        yield f"The store was restored from a backup{times}, by {actors(restorings, most)}."
    if others := status.other_evaluations:
        failed_first = sorted(others, key=lambda other: other.verdict is not Verdict.FAIL)
        named = _listed((f"{each.id} ({_standing(each)})" for each in failed_first), most)
        yield f"Other evaluations of this TOE that did not pass: {named}."


def beyond_the_plan(status: Status, most: int | None = None) -> Iterator[str]:
    """Yields a sentence on the successes of exploration, and on time limits that were not kept."""
    if successes := sum(test.explored.successes for test in status.tests):
        attacks = counted(successes, "attack")
        yield f"The results count {attacks} that worked in exploration, outside the plan."
    limited = [(test, clock) for test in status.tests for clock in test.clocks if clock.max_hours]
    has_several = len({test.id for test, _ in limited}) > 1

    def named(test: TestStatus, clock: Clock) -> str:
        return clock.name + f" in TEST {test.id}" * has_several

    if over := [(test, clock) for test, clock in limited if clock.is_reached]:
        times = (
            f"{named(test, clock)} ({hours_in_words(clock.hours)}, "
            f"of {hours_in_words(clock.max_hours)})"
            for test, clock in over
        )
        late = sum(len(clock.late_successes) for _, clock in over)
        after = f" {counted(late, 'success', 'successes')} came after it." * bool(late)
        yield f"The time limit was exceeded for {_listed(times, most)}.{after}"
    if unknown := [named(test, clock) for test, clock in limited if clock.hours is None]:
        yield f"It is not known whether the time limit was kept for {_listed(unknown, most)}."


def cause_in(status: Status, test: TestStatus) -> str:
    """Returns why one of the deciding TESTs gives the product its verdict."""
    if status.verdict is Verdict.FAIL and test.is_good_for_toe is not False:  # at level high
        return f"{counted(test.successes or 0, 'attack')} worked"
    return test.rule.reason


def point_name(status: Status, id_: str) -> str:
    """Returns a point in a few words. Only its id tells of one that is no longer raised."""
    if not (point := status.point(id_)):
        return point_in_words(id_)
    brief = replace(point, setting=None, subject=None, trial=None, attempt=None)
    return f"{title(point)} ({brief.place})"


def accepted_points(status: Status) -> list[RuledPoint]:
    return [ruled for ruled in status.ruled_points if not ruled.upheld]


def accepted(points: list[RuledPoint], status: Status, most: int | None = None) -> Accepted:
    """Sums up points. A list names `most` people, and counts the rest."""
    count, kinds = len(points), Counter(title(each.point) for each in points)
    acts = [act for each in points for act in each.point.acts]
    said = Counter(text for each in points for text in overlaps(each, status.authorised_by))
    return Accepted(
        "; ".join(kind if len(kinds) == 1 else f"{kind} ({n:,})" for kind, n in kinds.items()),
        points[0].point.place if count == 1 else f"{count:,} points",
        actors(acts, most),
        _listed(map(ruler, sorted(points, key=lambda each: not each.on_trust)), most),
        [text if count == 1 else f"{text} ({n:,})" for text, n in said.items()],
    )


def overlaps(ruled: RuledPoint, authoriser: Act | None) -> list[str]:
    """Says where one person had two parts in a point: acting, ruling, or authorising the report."""
    name = authoriser.name if authoriser else None
    has_ruled = name is not None and is_same_name(name, ruled.by)
    has_acted = name is not None and any(is_same_name(name, act.name) for act in ruled.point.acts)
    if has_acted and has_ruled:
        return ["One person acted, ruled and authorised the report"]
    cases = {
        "One person acted and ruled": ruled.by_one_person,
        "One person ruled and authorised the report": has_ruled,
        "One person acted and authorised the report": has_acted,
    }
    return [words for words, is_so in cases.items() if is_so]


def actors(acts: Iterable[Act], most: int | None = None) -> str:
    """Returns who acted, in words.

    Those on trust come first, so that a list which is cut short still shows that.
    """
    ordered = sorted(acts, key=lambda act: not act.on_trust)
    return _listed((_person(a.name, a.role, a.on_trust, a.cause) for a in ordered), most)


def ruler(ruled: RuledPoint) -> str:
    """Returns who ruled, in words."""
    return _person(ruled.by, None, ruled.on_trust, ruled.cause)


def doubts_in_words(point: OpenPoint, by_event: bool = False) -> list[DoubtLine]:
    """Returns a line for the TRIALs of each block that are doubtful in one way, or by one event."""
    alike: dict[object, list[Doubt]] = defaultdict(list)
    for each in sorted(point.doubts, key=lambda doubt: doubt.seq) if by_event else point.doubts:
        alike[each.test, each.setting, each.subject, each.kind, by_event and each.seq].append(each)
    return [DoubtLine(point, group) for group in alike.values()]


def _ranges(numbers: list[int]) -> str:
    runs: dict[int, list[int]] = defaultdict(list)
    for place, number in enumerate(numbers):
        runs[number - place].append(number)
    return ", ".join(f"{run[0]} to {run[-1]}" if run[1:] else f"{run[0]}" for run in runs.values())


def _person(name: str, role: str | None, on_trust: bool, cause: str | None) -> str:
    facts = role, ON_TRUST if on_trust else None, f"cause: {cause}" if cause else None
    return f"{name} ({', '.join(filter(None, facts))})"


def _standing(other: OtherEvaluation) -> str:
    if other.verdict is None:
        return "cannot be read"
    if other.state is State.FINISHED:
        return other.verdict
    state = "aborted" if other.state is State.ABORTED else "unfinished"
    return f"FAIL, {state}" if other.verdict is Verdict.FAIL else state


def _listed(items: Iterable[str], most: int | None) -> str:
    distinct = list(dict.fromkeys(items))
    more = len(distinct) - len(shown := distinct[:most])
    return "; ".join(shown) + (f"; and {more:,} more" if more else "")
